// Documents that are chosen or dropped. Each gets a row with its progress, and then its download.

import { translateDocument } from "./api.js";
import { byId, counted, element } from "./dom.js";

function downloadLink({ name, content }) {
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  // With its own type, a translated page could be opened as a part of this one.
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  return element("a", { href, download: name, className: "button primary" }, "Download");
}

function warningList(warnings) {
  const items = warnings.map((warning) => element("li", {}, warning));
  const summary = element("summary", {}, counted(warnings.length, "warning"));
  return element("details", {}, summary, element("ul", {}, ...items));
}

// Adds the row, and returns a function that translates the file.
function addRow(pair, file, uploadLimit) {
  const cancel = new AbortController();
  const title = element("b", {}, element("bdi", {}, file.name));
  const status = element("span", { className: "faint", role: "status" }, "Waiting…");
  const bar = element("progress", { ariaLabel: `Progress of ${file.name}` });
  const close = element("button", { className: "quiet", ariaLabel: `Remove ${file.name}` }, "✕");
  const about = element("div", { className: "about" }, title, status);
  const row = byId("documents").appendChild(element("li", { className: "card" }, about, bar, close));
  row.scrollIntoView({ block: "nearest" });
  close.onclick = () => {
    cancel.abort();
    URL.revokeObjectURL(row.querySelector("a")?.href);
    row.remove();
    byId("choose").focus();
  };

  return async () => {
    try {
      if (file.size > uploadLimit) throw new Error(`It is over the limit of ${uploadLimit / 1e6} MB.`);
      status.textContent = "Translating…";
      const onProgress = (share) => share && (bar.value = share);
      const result = await translateDocument(pair, file, onProgress, cancel.signal);
      const doubts = result.doubtful ? `, ${result.doubtful.toLocaleString("en")} doubtful` : "";
      title.firstChild.textContent = result.name;
      status.textContent = `${counted(result.texts, "text")} translated${doubts}`;
      bar.replaceWith(downloadLink(result));
      if (result.warnings.length) row.append(warningList(result.warnings));
    } catch (error) {
      Object.assign(status, { className: "problem", textContent: error.message });
      bar.remove();
    }
  };
}

export function acceptDocuments(settings, currentPair) {
  let queue = Promise.resolve(); // one at a time, since the server takes only a few
  function add(files) {
    for (const file of files) queue = queue.then(addRow(currentPair(), file, settings.uploadLimit));
  }

  const input = byId("file");
  byId("choose").title = settings.supportedFilesFormat.join(" ");
  byId("choose").onclick = () => input.click();
  input.onchange = () => {
    add(input.files);
    input.value = "";
  };

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    byId("drop").hidden = false;
  };
  document.ondragleave = (event) => (byId("drop").hidden ||= !event.relatedTarget);
  document.ondrop = (event) => {
    byId("drop").hidden = true;
    if (!hasFiles(event)) return;
    event.preventDefault();
    add(event.dataTransfer.files);
  };
}
