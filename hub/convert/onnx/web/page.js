// Follows the typed text, has the worker translate its new sentences, and shows the result.

import { gapAfter, splitText } from "./sentences.js";

const MAX_CHARACTERS = 20_000;
const PAUSE_MS = 250; // after the last key
const QUOTED_CHARACTERS = 40;

const [title, menu, source, translation, copy, warnings, status, progress] =
  "title direction source translation copy warnings status progress"
    .split(" ")
    .map((id) => document.getElementById(id));

const worker = new Worker("worker.js", { type: "module" });
const broken = new Promise((_, reject) => {
  worker.onerror = (event) => reject(new Error(event.message ?? "a script is missing"));
});
let site, timer;
let isBusy = true; // until the model is loaded, and while it translates
let parts = [];
let results = new Map(); // by sentence, for the chosen direction

function ask(request) {
  const answer = new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => {
      if (data.progress) showProgress(data.progress);
      else if ("error" in data) reject(new Error(data.error));
      else resolve(data.result);
    };
  });
  worker.postMessage(request);
  return Promise.race([answer, broken]);
}

function showProgress({ loaded, total }) {
  Object.assign(progress, { hidden: false, max: total, value: loaded });
  const size = (total / 1e6).toFixed(1);
  say(loaded < total ? `Downloading the model (${size} MB).` : "Starting the model.");
}

function say(message) {
  if (status.textContent !== message) status.textContent = message; // or a screen reader repeats it
}

function fail(error) {
  worker.terminate(); // or its other downloads would go on reporting
  worker.onmessage = null;
  progress.hidden = true;
  status.className = "failed";
  say(`The model can't run (${error.message}). Reload the page to try again.`);
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children); // a string becomes text, never markup
  return made;
}

const direction = () => site.directions[menu.selectedIndex];
const waiting = () => parts.filter((part) => part.isSentence && !results.has(part.text));

function readSource() {
  source.lang = direction().source ?? "";
  translation.lang = direction().target ?? "";
  parts = source.value.length > MAX_CHARACTERS ? [] : splitText(source.value, site);
  const present = new Set(parts.map((part) => part.text));
  for (const text of results.keys()) if (!present.has(text)) results.delete(text);
  translateWaiting().catch(fail);
}

async function translateWaiting() {
  if (isBusy) return;
  isBusy = true;
  for (let next; (next = waiting()[0]); ) {
    const own = results; // choosing another direction replaces the map
    say("Translating.");
    own.set(next.text, await ask({ text: next.text, direction: direction() }));
    if (own === results && waiting().length) render();
  }
  render();
  say("Ready.");
  isBusy = false;
}

/** Shows the text as far as it is translated. */
function render() {
  const shown = document.createDocumentFragment();
  const notes = [];
  let previous; // the translation just before this part
  for (const [at, part] of parts.entries()) {
    const result = part.isSentence ? results.get(part.text) : undefined;
    if (part.isSentence && !result) break;
    if (!result) {
      const isBetween = previous && parts[at + 1]?.isSentence;
      shown.append(isBetween ? gapAfter(previous, part.text) : part.text);
    } else {
      if (previous) shown.append(gapAfter(previous, ""));
      shown.append(result.warning ? element("mark", result.text) : result.text);
      if (result.warning) notes.push(element("li", quotation(part.text), ` ${result.warning}`));
    }
    previous = result?.text;
  }
  if (source.value.length > MAX_CHARACTERS) {
    const limit = MAX_CHARACTERS.toLocaleString("en");
    notes.push(element("li", `The text has over ${limit} characters. Translate it in parts.`));
  }
  const isPartial = waiting().length > 0;
  translation.setAttribute("aria-busy", isPartial);
  translation.replaceChildren(shown);
  warnings.replaceChildren(...notes);
  copy.disabled = isPartial || !translation.textContent.trim();
  copy.textContent = "Copy";
}

function quotation(text) {
  const start = [...text].slice(0, QUOTED_CHARACTERS).join("");
  return element("q", element("bdi", start === text ? text : `${start}…`));
}

async function copyTranslation() {
  try {
    await navigator.clipboard.writeText(translation.textContent);
    copy.textContent = "Copied";
  } catch {
    // Plain HTTP and some frames have no clipboard.
    getSelection().selectAllChildren(translation);
    copy.textContent = "Selected";
  }
}

async function start() {
  const response = await fetch("site.json", { cache: "no-cache" });
  if (!response.ok) throw new Error(`site.json gave status ${response.status}`);
  site = await response.json();
  document.title = title.textContent = site.title;
  menu.append(...site.directions.map((each) => new Option(each.label)));
  menu.hidden = site.directions.length < 2;
  menu.onchange = () => {
    results = new Map();
    readSource();
  };
  source.oninput = () => {
    translation.setAttribute("aria-busy", true);
    copy.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(readSource, PAUSE_MS);
  };
  copy.onclick = copyTranslation;
  say("Downloading the model.");
  await ask({ site });
  progress.hidden = true;
  isBusy = false;
  readSource();
}

start().catch(fail);
