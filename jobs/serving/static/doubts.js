// Finds the words of a machine translation that a reviewer should look at first, and marks them.
// `add` is that of the reports' drawing.js, and never makes markup of text.

const SPACED_LETTER = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}\d]`;
const WORD_EDGE = `(?:(?<!${SPACED_LETTER})|(?!${SPACED_LETTER}))`;

const distinct = (words) => [...new Set(words)];

// The doubtful words of a sentence, by kind. The first two are the source's.
export function findDoubts(sentence) {
  const { source_tokens, target_tokens, links, unknown_words, lost_words, added_words } = sentence;
  const ofUnknown = links.filter(([i]) => unknown_words.includes(source_tokens[i]));
  return {
    unknown: unknown_words,
    dropped: lost_words,
    added: added_words,
    guessed: distinct([...unknown_words, ...ofUnknown.map(([, j]) => target_tokens[j])]),
  };
}

// Puts a text in an element, with a mark on each of these words, whatever its case.
export function writeMarked(element, text, words) {
  element.replaceChildren();
  const patterns = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const anyWord = new RegExp(`${WORD_EDGE}(${patterns.join("|")})${WORD_EDGE}`, "iu");
  const stretches = words.length ? text.split(anyWord) : [text];
  stretches.forEach((stretch, at) => {
    if (at % 2) add(element, "mark", {}, stretch);
    else element.append(stretch);
  });
}

// Says in an element why the words are marked, which is also all that a screen reader gets.
export function describeDoubts(element, { unknown, dropped, added }) {
  element.replaceChildren();
  const kinds = { Unknown: unknown, "Perhaps left out": dropped, "Perhaps added": added };
  for (const [heading, words] of Object.entries(kinds)) {
    if (!words.length) continue;
    element.append(`${heading}: `);
    add(element, "bdi", {}, words.join(", "));
    element.append(". ");
  }
}
