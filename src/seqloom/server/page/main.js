// Shows the translation of what is typed, sentence by sentence.

import { get, logIn } from "./api.js";
import { hideDetails, showDetails } from "./details.js";
import { acceptDocuments } from "./documents.js";
import { byId, counted, element } from "./dom.js";
import { Draft, isApproved, isDoubtful, reasonsOf } from "./draft.js";
import { offerLanguages, writingOf } from "./languages.js";

const PAUSE_MS = 120; // in typing, before the text is sent
const [source, target] = [byId("source"), byId("target")];

let settings, draft, timer;
let chosen = null; // the index of the piece whose details are shown

function showProblem(error) {
  Object.assign(byId("problem"), { hidden: !error, textContent: error?.message ?? "" });
}

// The nodes stay from one change to the next, and so does the focus.
function showPiece(piece, index, text) {
  const node = target.children[index] ?? target.appendChild(element("span"));
  const result = piece.kind === "sentence" ? draft.resultOf(piece.text) : null;
  const isPending = text === undefined;
  // A sentence keeps its last translation until the new one is there.
  const shown = isPending ? node.textContent.trim() || "…" : text || (result ? "…" : "");
  if (node.textContent !== shown) node.textContent = shown;
  const marks = { sentence: result, pending: isPending, doubtful: isDoubtful(result), approved: isApproved(result) };
  node.className = Object.keys(marks).filter((name) => marks[name]).join(" ");
  node.role = result ? "button" : null;
  node.ariaExpanded = result ? index === chosen : null;
  node.title = reasonsOf(result).join(" ");
  node.onclick = result ? () => getSelection().isCollapsed && choose(index) : null;
  if (piece.kind === "sentence") node.tabIndex = 0;
  else node.removeAttribute("tabindex");
}

function showDoubts() {
  const rows = draft.pieces.flatMap(({ kind, text }, index) => {
    const result = kind === "sentence" && draft.resultOf(text);
    if (!isDoubtful(result) || index === chosen) return [];
    return element(
      "button",
      { className: "option", onclick: () => choose(index) },
      element("span", writingOf(draft.pair, "target"), result.text),
      element("span", { className: "problem" }, reasonsOf(result).join(" ")),
    );
  });
  byId("doubts").hidden = !rows.length;
  byId("doubt-list").replaceChildren(...rows);
}

function showStatus() {
  const results = draft.sentences.map((sentence) => draft.resultOf(sentence));
  const doubts = results.filter(isDoubtful).length;
  let status = doubts ? `${counted(doubts, "sentence")} to check` : "Select a sentence for more";
  if (!results.length || draft.error) status = "";
  byId("status").textContent = draft.isBusy ? "Translating…" : status;
  target.ariaBusy = draft.isBusy;
  byId("copy").hidden = !results.length || !results.every(Boolean);
}

// The backdrop repeats the source, with a mark on the chosen sentence.
function showBackdrop() {
  const text = `${source.value}\n`;
  let [start, end] = [0, 0];
  for (const piece of draft.pieces.slice(0, chosen === null ? 0 : chosen + 1)) {
    const at = text.indexOf(piece.text, end);
    if (at >= 0) [start, end] = [at, at + piece.text.length];
  }
  const mark = element("mark", {}, text.slice(start, end));
  byId("backdrop").replaceChildren(text.slice(0, start), mark, text.slice(end));
}

function show() {
  if (draft.pieces[chosen]?.kind !== "sentence") chosen = null;
  draft.translated.forEach((text, index) => showPiece(draft.pieces[index], index, text));
  while (target.children.length > draft.pieces.length) target.lastChild.remove();
  if (chosen === null) hideDetails();
  else showDetails(draft, draft.pieces[chosen].text);
  showProblem(draft.error);
  showDoubts();
  showStatus();
  showBackdrop();
}

function choose(index) {
  const last = target.children[chosen];
  chosen = index === chosen ? null : index;
  show();
  if (chosen === null) return last?.focus();
  byId("details").focus({ preventScroll: true });
  byId("details").scrollTop = 0;
}

function uncoverChosen() {
  const bottom = target.children[chosen]?.getBoundingClientRect().bottom;
  const covered = bottom + 16 - byId("details").getBoundingClientRect().top;
  if (covered > 0) scrollBy(0, covered);
}

function follow() {
  const [length, limit] = [source.value.length, settings.charLimit];
  const count = `${length.toLocaleString("en")} of ${limit.toLocaleString("en")}`;
  byId("count").textContent = length > limit / 2 ? count : "";
  chosen = null;
  hideDetails();
  showBackdrop();
  clearTimeout(timer);
  timer = setTimeout(() => draft.follow(source.value), PAUSE_MS);
}

function usePair(pair, isSwap) {
  const translated = draft?.translated ?? [];
  if (isSwap && !translated.includes(undefined)) source.value = translated.join("");
  const own = new Draft(pair, () => own === draft && show());
  if (draft) draft.follow(""); // which ends its requests
  draft = own;
  for (const node of [source, byId("backdrop")]) Object.assign(node, writingOf(pair, "source"));
  Object.assign(target, writingOf(pair, "target")).replaceChildren();
  follow();
}

async function copy() {
  // The clipboard's own interface exists only on HTTPS and localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(draft.translated.join(""));
  else {
    getSelection().selectAllChildren(target);
    document.execCommand("copy");
  }
  byId("status").textContent = "Copied";
}

function onKey(event) {
  if (event.key === "Escape" && chosen !== null && !document.querySelector("dialog[open]")) choose(null);
  if (["Enter", " "].includes(event.key) && event.target.matches(".sentence")) {
    event.preventDefault();
    choose([...target.children].indexOf(event.target));
  }
}

try {
  settings = await get("frontend/settings");
  if (settings.keyRequired) await logIn(settings.pairs[0]);
  offerLanguages(settings.pairs, usePair);
  acceptDocuments(settings, () => draft.pair);
  source.oninput = follow;
  document.addEventListener("keydown", onKey);
  byId("copy").onclick = copy;
  new ResizeObserver(uncoverChosen).observe(byId("details"));
  byId("close-details").onclick = () => choose(null);
} catch (error) {
  showProblem(error);
}
