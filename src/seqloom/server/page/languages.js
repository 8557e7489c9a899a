// The two menus of languages. Together they choose one of the server's pairs.

import { byId } from "./dom.js";

const RIGHT_TO_LEFT = ["Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"];

// The `lang` and `dir` of an element that holds one side's text.
export function writingOf(pair, side) {
  const lang = pair[side].tag;
  try {
    const { script } = new Intl.Locale(lang).maximize();
    return { lang, dir: RIGHT_TO_LEFT.includes(script) ? "rtl" : "ltr" };
  } catch {
    return { lang, dir: "ltr" }; // the language is not known
  }
}

function fill(menu, options) {
  menu.replaceChildren(...options);
  menu.disabled = options.length === 1;
}

// Calls `onChoice(pair, isSwap)` at once, and after each change.
export function offerLanguages(pairs, onChoice) {
  const [sources, targets, swap] = ["source-language", "target-language", "swap"].map(byId);
  const from = (code) => pairs.filter((pair) => pair.source.code === code);
  const between = (source, target) => from(source).filter((pair) => pair.target.code === target);

  function targetName({ source, target, model }) {
    if (source.code === target.code) return "Output";
    return between(source.code, target.code).length > 1 ? `${target.name} (${model})` : target.name;
  }

  function choose(chosen, isSwap = false) {
    const { source, target } = chosen;
    const siblings = from(source.code);
    const [reverse] = source.code === target.code ? [] : between(target.code, source.code);
    sources.value = source.code;
    fill(targets, siblings.map((pair) => new Option(targetName(pair), "", false, pair === chosen)));
    sources.onchange = () => choose(between(sources.value, target.code)[0] ?? from(sources.value)[0]);
    targets.onchange = () => choose(siblings[targets.selectedIndex]);
    swap.hidden = !reverse;
    swap.onclick = () => choose(reverse, true);
    byId("model").textContent = chosen.model;
    onChoice(chosen, isSwap);
  }

  const names = new Map(pairs.map(({ source }) => [source.code, source.name]));
  fill(sources, [...names].map(([code, name]) => new Option(name, code)));
  choose(pairs[0]);
}
