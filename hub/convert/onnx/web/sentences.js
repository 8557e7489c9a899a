// Cuts a text into the sentences that the model gets, and what stands between them.

const TRANSLATABLE = { letters: /\p{L}/u, digits: /[\p{L}\p{N}]/u, symbols: /\S/u };
const INITIALS = /^(\p{L}{1,2}\.)*[\p{Lu}\p{Ll}]$/u; // J, U.S, z.B, Ph.D
const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });

/** Parts whose texts add up to `text`. Those with `isSentence` are to be translated. */
export function splitText(text, site) {
  return text
    .split(/([\n\r\u2028\u2029]+)/)
    .flatMap((line) => (site.split_sentences ? splitLine(line, site) : [line]))
    .flatMap((piece) => {
      const start = piece.length - piece.trimStart().length;
      const body = piece.trim();
      return [piece.slice(0, start), body, piece.slice(start + body.length)];
    })
    .filter(Boolean)
    .map((part) => ({ text: part, isSentence: TRANSLATABLE[site.translatable].test(part) }));
}

function splitLine(line, site) {
  const sentences = [];
  let previous = "";
  for (const { segment } of segmenter.segment(line)) {
    if (continues(previous, segment, site)) sentences[sentences.length - 1] += segment;
    else sentences.push(segment);
    previous = segment;
  }
  return sentences;
}

/** Unicode's rules also end a sentence after "Dr.", and inside a URL at its "?". */
function continues(previous, next, site) {
  if (/[!-~][.!?]$/.test(previous) && /^[!-~]/.test(next)) return true;
  const last = previous.slice(-40).match(/(?:(\p{L}+) )?([\p{L}\p{N}.'’]+)\.\s+$/u);
  if (!last) return false;
  const [, before = "", word] = last;
  if (/^\d\d?$/.test(word)) return site.before_an_ordinal.includes(before.toLowerCase());
  if (INITIALS.test(word)) return word !== "I";
  if (site.before_a_number.includes(word.toLowerCase())) return /^\d/.test(next);
  return site.abbreviations.includes(word.toLowerCase()) && word !== word.toUpperCase();
}

/** What follows a translated sentence in place of `gap`. Chinese and Japanese put no space. */
export function gapAfter(translation, gap) {
  if (gap !== "" && gap !== " ") return gap;
  return /[。！？][」』”）]*$/.test(translation) ? "" : " ";
}
