// Finds the words of a machine translation that a reviewer should look at first, and marks them.
// `add` is that of the reports' drawing.js, and never makes markup of text.

const SPACED_LETTER = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}\d]`;
const WORD_EDGE = `(?:(?<!${SPACED_LETTER})|(?!${SPACED_LETTER}))`;
const MIN_CONTENT_BYTES = 4; // a shorter word is mostly an article, which is often rightly unlinked

const distinct = (words) => [...new Set(words)];
const isContent = (word) => /^\p{L}/u.test(word) && new Blob([word]).size >= MIN_CONTENT_BYTES;

// The doubtful words of a sentence, by kind. The first two are the source's.
export function findDoubts({ source_tokens, target_tokens, links, unknown_words }) {
  const linkedSources = new Set(links.map(([i]) => i));
  const unlinked = links.length ? source_tokens.filter((_, i) => !linkedSources.has(i)) : [];
  const ofUnknown = links.filter(([i]) => unknown_words.includes(source_tokens[i]));
  return {
    unknown: unknown_words,
    dropped: distinct(unlinked.filter((word) => isContent(word) && !unknown_words.includes(word))),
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
export function describeDoubts(element, { unknown, dropped }) {
  element.replaceChildren();
  for (const [heading, words] of [["Unknown", unknown], ["Perhaps left out", dropped]]) {
    if (!words.length) continue;
    element.append(`${heading}: `);
    add(element, "bdi", {}, words.join(", "));
    element.append(". ");
  }
}
