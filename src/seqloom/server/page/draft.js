// The text that is being typed, in pieces, and the translations of its sentences.

import { ask } from "./api.js";

const SENTENCES_AT_ONCE = 8; // few enough that a long text fills in as one watches
const KEPT_RESULTS = 2000; // beyond those of the text, for sentences that come back
const TOO_LARGE = 413;
const ENDS_WITHOUT_SPACE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3001-\u303f\uff01-\uff65][.!?”’"]{0,3}$/u;

export class Draft {
  pieces = [];
  error = null;
  isBusy = false;
  #text = "";
  #splitText = "";
  #results = new Map(); // by sentence

  constructor(pair, onChange) {
    Object.assign(this, { pair, onChange });
  }

  resultOf(sentence) {
    return this.#results.get(sentence);
  }

  get sentences() {
    return this.pieces.filter(({ kind }) => kind === "sentence").map(({ text }) => text);
  }

  // What each piece becomes. A sentence that has no translation yet gives undefined.
  get translated() {
    let last = "";
    return this.pieces.map(({ kind, text }) => {
      if (kind === "sentence") return (last = this.resultOf(text)?.text);
      if (kind === "gap" && ["", " "].includes(text)) return ENDS_WITHOUT_SPACE.test(last) ? "" : " ";
      return text;
    });
  }

  // Shows another translation in place of the server's. `result.served` keeps that.
  replace(sentence, text) {
    const result = this.resultOf(sentence);
    Object.assign(result, { text, isEdited: text !== result.served });
    this.onChange();
  }

  // A correction can change how other sentences are translated too.
  async remember(sentence, text) {
    await ask("suggest", this.pair, { q: sentence, s: text });
    this.#results.delete(sentence);
    for (const [other, { isEdited }] of this.#results) {
      if (!isEdited) this.#results.delete(other);
    }
    await this.follow(this.#text);
  }

  // Only one request is under way at a time, however fast one types.
  async follow(text) {
    this.#text = text;
    if (this.isBusy) return;
    Object.assign(this, { isBusy: true, error: null });
    for (let asked; asked !== this.#text; ) {
      asked = this.#text;
      this.error = await this.#translate(asked).catch((error) => error);
    }
    this.isBusy = false;
    this.onChange();
  }

  async #translate(text) {
    if (text !== this.#splitText) {
      this.pieces = text.trim() ? await ask("split", this.pair, { q: text }) : [];
      this.#splitText = text;
      this.#forgetOldResults();
    }
    do {
      const q = [...new Set(this.sentences)].filter((sentence) => !this.resultOf(sentence));
      if (!q.length) return;
      this.onChange();
      await this.#request(q.slice(0, SENTENCES_AT_ONCE));
    } while (text === this.#text);
  }

  async #request(q) {
    let reply;
    try {
      reply = await ask("translate", this.pair, { q });
    } catch (error) {
      if (error.status !== TOO_LARGE) throw error;
      // An overlong sentence stays as it is, and the others are translated without it.
      if (q.length === 1) this.#results.set(q[0], refused(q[0], error));
      else for (const sentence of q) await this.#request([sentence]);
      return;
    }
    q.forEach((sentence, index) => {
      const fields = Object.entries(reply).map(([name, values]) => [name, values[index]]);
      const { translatedText: text, ...assessment } = Object.fromEntries(fields);
      this.#results.set(sentence, { text, served: text, ...assessment });
    });
  }

  #forgetOldResults() {
    const current = new Set(this.sentences);
    for (const sentence of this.#results.keys()) {
      if (this.#results.size <= current.size + KEPT_RESULTS) break;
      if (!current.has(sentence)) this.#results.delete(sentence);
    }
  }
}

function refused(text, error) {
  const message = error.message.replace(/^Text 1/, "This is not translated. It");
  return { text, served: text, confidence: 0, doubtful: true, warnings: [{ message }] };
}

export const isDoubtful = (result) => Boolean(result?.doubtful && !result.isEdited);
export const isApproved = (result) => result?.origin === "memory" && !result.isEdited;

export function reasonsOf(result) {
  if (!isDoubtful(result)) return [];
  const messages = result.warnings.map(({ message }) => message);
  return messages.length ? messages : ["The model is unsure of this translation."];
}
