// Calls the server. The URLs are relative, so the page also works under a proxy's path.

import { byId } from "./dom.js";

let key = null;

async function send(route, options) {
  let response;
  try {
    response = await fetch(route, { ...options, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The server doesn't answer. Is it running?");
  }
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  const message = reply.error ?? `The server answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

function fieldsOf(pair) {
  return { source: pair.source.code, target: pair.target.code, model: pair.model };
}

export const get = async (route) => (await send(route)).json();

export const post = (route, pair, fields) =>
  send(route, { method: "POST", body: JSON.stringify({ ...fieldsOf(pair), ...fields }) });

export const ask = async (route, pair, fields) => (await post(route, pair, fields)).json();

// Resolves to the reply's last line, which has the file.
export async function translateDocument(pair, file, onProgress, signal) {
  const body = new FormData();
  for (const field of Object.entries({ ...fieldsOf(pair), file })) body.append(...field);
  const response = await send("translate_document", { method: "POST", body, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines.map((text) => JSON.parse(text))) {
      if (line.error) throw new Error(line.error);
      if ("content" in line) return line;
      onProgress(line.progress);
    }
  }
  throw new Error("The connection was lost. Send the document again.");
}

// Asks for the key until the server takes it. It is kept until the tab is closed.
export async function logIn(pair) {
  const dialog = byId("key-dialog");
  key = sessionStorage.getItem("key");
  while (!key || !(await isKeyRight(pair))) {
    byId("wrong-key").hidden = !key;
    dialog.showModal();
    byId("key").select();
    await new Promise((resolve) => (dialog.onclose = resolve));
    key = byId("key").value.replace(/[^!-~]/g, "");
  }
  sessionStorage.setItem("key", key);
}

async function isKeyRight(pair) {
  try {
    return Boolean(await post("split", pair, { q: "" }));
  } catch (error) {
    if (error.status === 403) return false;
    throw error;
  }
}
