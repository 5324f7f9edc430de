// The sentences of the text under review, and the edits whose sentences have left it.

import { byId } from "./asking.js";
import { SentenceRow, asTaught } from "./sentence.js";

const keyOf = (languages, sentence) => `${languages.source} ${languages.target} ${sentence.source}`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// A sentence of an answer as itself or, if it is a passage from the memory, as its sentences.
function sentencesOf(passage) {
  const [first, ...others] = passage.parts;
  return first ? [{ ...first, before: passage.before + first.before }, ...others] : [passage];
}

// Makes these rows a list's items. One that is in its place is not touched, so typing goes on in it.
function arrange(list, rows, labelOf) {
  const elements = new Set(rows.map((row) => row.element));
  for (const item of [...list.children]) if (!elements.has(item)) item.remove();
  let next = list.firstElementChild;
  rows.forEach((row, at) => {
    if (row.element === next) next = next.nextElementSibling;
    else list.insertBefore(row.element, next);
    row.box.ariaLabel = labelOf(at + 1);
  });
}

export class Review {
  #rows = [];
  #setAside = []; // rows that were edited, and whose sentence the text no longer has
  #end = ""; // the space and the tags after the last sentence

  // `actions` has the functions that teach a row and that withdraw one.
  constructor(canTeach, actions) {
    this.canTeach = canTeach;
    this.actions = { ...actions, goOn: (row) => this.#goOn(row), changed: () => this.#showState() };
  }

  get hasEdits() {
    return [...this.#rows, ...this.#setAside].some((row) => row.isEdited);
  }

  // Shows the details of a translation. A sentence that was there before keeps its row and its edit.
  show({ text, sentences }, languages) {
    const earlier = Map.groupBy([...this.#rows, ...this.#setAside], (row) => keyOf(row.languages, row.sentence));
    let length = 0;
    this.#rows = sentences.flatMap(sentencesOf).map((sentence) => {
      length += sentence.before.length + sentence.text.length;
      const row = earlier.get(keyOf(languages, sentence))?.shift();
      row?.update(sentence);
      return row ?? new SentenceRow(sentence, languages, this.canTeach, this.actions);
    });
    this.#end = text.slice(length);
    this.#setAside = [...earlier.values()].flat();
    this.#showState();
  }

  // Gives a translation that was taught to every row with the same source as this one.
  showTaught({ languages, sentence }, text) {
    for (const row of [...this.#rows, ...this.#setAside]) {
      if (keyOf(row.languages, row.sentence) === keyOf(languages, sentence)) {
        row.update(asTaught(row.sentence, text));
      }
    }
    this.#showState();
  }

  // Moves the focus to the sentence after a row's.
  #goOn(row) {
    const at = this.#rows.indexOf(row);
    if (at >= 0) this.#rows[at + 1]?.box.focus();
  }

  // Makes the two lists, the whole translation and the counts agree with the rows.
  #showState() {
    const focused = document.activeElement;
    this.#setAside = this.#setAside.filter((row) => row.isEdited);
    byId("set-aside").hidden = !this.#setAside.length;
    byId("review").hidden = !this.#rows.length;
    arrange(byId("set-aside-rows"), this.#setAside, (number) => `Edit ${number}, set aside`);
    arrange(byId("sentence-rows"), this.#rows, (number) => `Translation of sentence ${number}`);
    if (focused !== document.activeElement) {
      (focused.isConnected ? focused : byId("copy")).focus({ preventScroll: true });
    }

    const texts = this.#rows.map((row) => row.sentence.before + row.text);
    byId("translation").value = texts.join("") + this.#end;
    const approved = this.#rows.filter((row) => row.isApproved).length;
    const edited = this.#rows.filter((row) => row.isEdited).length;
    const unchecked = this.#rows.length - approved - edited;
    byId("progress").textContent = `${counted(this.#rows.length, "sentence")}: ` +
      `${approved} approved, ${edited} edited, ${unchecked} not checked.`;
  }
}
