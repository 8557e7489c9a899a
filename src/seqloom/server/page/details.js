// The panel for one sentence: its assessment, alternatives, match, correction and attention.

import { ask, post } from "./api.js";
import { byId, element } from "./dom.js";
import { isApproved, isDoubtful, reasonsOf } from "./draft.js";
import { writingOf } from "./languages.js";

const ALTERNATIVES = 3;
const percent = (share) => `${Math.round(100 * share)}%`;
const note = (text, className = "faint") => element("p", { className }, text);

let shown = {};

export function hideDetails() {
  byId("details").hidden = true;
  shown = {};
}

export function showDetails(draft, sentence) {
  const result = draft.resultOf(sentence);
  // Drawing it again would lose the focus, and a correction that is being typed.
  if (!result || (shown.result === result && shown.text === result.text)) return;
  if (shown.sentence !== sentence) byId("saved").textContent = "";
  const isNew = shown.result !== result;
  shown = { sentence, result, text: result.text };
  byId("details").hidden = false;
  byId("details-source").textContent = sentence;
  byId("show-attention").onclick = () => showAttention(draft.pair, sentence, result.text);
  showAssessment(result);
  showCorrection(draft, sentence, result);
  if (isNew) {
    showMatch(draft, sentence, result);
    showAlternatives(draft, sentence, result);
  }
  markOptionInUse();
}

function markOptionInUse() {
  for (const option of byId("details").querySelectorAll(".option")) {
    option.ariaPressed = option.lastChild?.textContent === shown.text;
  }
}

function showAssessment(result) {
  let verdict = `Confidence ${percent(result.confidence)}`;
  if (isApproved(result)) verdict = "Approved, from the memory";
  if (result.isEdited) verdict = "Chosen by you";
  byId("confidence").textContent = verdict;
  byId("verdict").className = isDoubtful(result) ? "doubtful" : isApproved(result) ? "approved" : "";
  byId("meter").hidden = Boolean(result.isEdited);
  byId("meter").style.setProperty("--share", percent(result.confidence));
  byId("reasons").replaceChildren(...reasonsOf(result).map((reason) => element("li", {}, reason)));
}

function showMatch(draft, sentence, { match }) {
  byId("match").hidden = !match;
  if (!match) return;
  byId("match-title").textContent = `In the memory, ${percent(match.similarity)} alike`;
  byId("use-match").onclick = () => draft.replace(sentence, match.target);
  byId("use-match").replaceChildren(
    element("span", { className: "faint", ...writingOf(draft.pair, "source") }, match.source),
    element("span", writingOf(draft.pair, "target"), match.target),
  );
}

async function showAlternatives(draft, sentence, result) {
  const option = (text) =>
    element(
      "button",
      { className: "option", onclick: () => draft.replace(sentence, text) },
      element("span", writingOf(draft.pair, "target"), text),
    );
  byId("alternatives").replaceChildren(note("Searching…"));
  let found;
  try {
    result.others ??= await ask("translate", draft.pair, { q: sentence, alternatives: ALTERNATIVES });
    const { translatedText, alternatives } = result.others;
    const texts = [...new Set([result.served, translatedText, ...alternatives])];
    const none = isApproved(result) ? "An approved translation has none." : "The model has no other.";
    found = texts.length > 1 ? texts.map(option) : [note(none)];
  } catch (error) {
    found = [note(error.message, "problem")];
  }
  if (shown.result === result) byId("alternatives").replaceChildren(...found);
  markOptionInUse();
}

function showCorrection(draft, sentence, result) {
  const { suggestions } = draft.pair;
  const field = Object.assign(byId("corrected"), writingOf(draft.pair, "target"));
  field.value = result.text;
  byId("save").textContent = suggestions ? "Save to the memory" : "Use it here";
  byId("correction").onsubmit = async (event) => {
    event.preventDefault();
    const say = (className, textContent) => Object.assign(byId("saved"), { className, textContent });
    const text = field.value.trim();
    if (!text) return say("problem", "The correction is empty.");
    draft.replace(sentence, text);
    if (!suggestions) return say("faint", "This server keeps no corrections, so it lasts only on this page.");
    try {
      say("faint", "Saving…");
      await draft.remember(sentence, text);
      say("faint", "Saved. This sentence now gets your translation.");
    } catch (error) {
      say("problem", `Not saved. ${error.message}`);
    }
  };
}

async function showAttention(pair, q, translation) {
  const waiting = note("Reading the attention weights. The first time, this loads the model…");
  byId("attention-view").replaceChildren(waiting);
  byId("attention").showModal();
  try {
    const srcdoc = await (await post("attention", pair, { q, translation })).text();
    waiting.replaceWith(element("iframe", { sandbox: "allow-scripts", title: "Attention", srcdoc }));
  } catch (error) {
    waiting.replaceWith(note(error.message, "problem"));
  }
}

byId("corrected").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("correction").requestSubmit();
};
window.onmessage = ({ data, source }) => {
  const frame = byId("attention").querySelector("iframe");
  if (data === "escape" && source === frame?.contentWindow) byId("attention").close();
};
