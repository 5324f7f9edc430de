// Finds the words of a machine translation that a reviewer should look at first, and marks them.
// `add` is that of the reports' drawing.js, and never makes markup of text.

const SPACED_LETTER = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}\d]`;
const WORD_EDGE = `(?:(?<!${SPACED_LETTER})|(?!${SPACED_LETTER}))`;

const distinct = (words) => [...new Set(words)];

// The doubtful words of a sentence's source, and those of its translation.
export function findDoubts(sentence) {
  const { source_tokens, target_tokens, links, unknown_words, lost_words, added_words } = sentence;
  const ofUnknown = links.filter(([i]) => unknown_words.includes(source_tokens[i]));
  const guessed = ofUnknown.map(([, j]) => target_tokens[j]);
  return {
    inSource: [...unknown_words, ...lost_words],
    inTarget: distinct([...unknown_words, ...guessed, ...added_words]),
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
