// One sentence beside its translation, which the reviewer can edit, approve or withdraw.
// `drawCandidate` is that of the reports' drawing.js.

import { fromTemplate, isConfirmKey } from "./asking.js";
import { findDoubts, writeMarked } from "./doubts.js";

const MAX_DRAWN_TOKENS = 200;

let rowCount = 0;

// Where a sentence's translation came from, in words.
function originOf({ origin, learnt, confidence }) {
  const percent = `confidence ${Math.round(100 * confidence)}%`;
  return {
    memory: learnt ? "Taught" : "From the translation memory",
    glossary: "From the glossary",
    search: `Machine translation, ${percent}`,
    engine: "Machine translation, by the other engine",
    unchanged: confidence ? "Nothing to translate" : "Not translated",
  }[origin];
}

// A sentence as the server gives it once this translation of it has been taught.
export function asTaught(sentence, text) {
  const untokenised = { source_tokens: [], target_tokens: [], links: [] };
  const undoubted = { problem: "", unknown_words: [], lost_words: [], added_words: [] };
  return { ...sentence, ...untokenised, ...undoubted, text, origin: "memory", learnt: true, confidence: 1 };
}

export class SentenceRow {
  element = fromTemplate("sentence-row");
  box = this.part("textarea");
  isBusy = false; // whether it is being taught
  #edit = null; // what the reviewer typed, if that is not the sentence's translation

  // `actions` has what the row may ask of the page: teach, withdraw, goOn and changed.
  constructor(sentence, languages, canTeach, actions) {
    this.languages = languages;
    this.canTeach = canTeach;
    this.part(".source").lang = languages.source;
    this.part(".box").lang = languages.target;
    this.part(".source").id = `source-${++rowCount}`;
    this.part(".description").id = `description-${rowCount}`;
    this.box.setAttribute("aria-describedby", `source-${rowCount} description-${rowCount}`);
    this.#listen(actions);
    this.update(sentence);
  }

  get isEdited() {
    return this.#edit !== null;
  }

  // Whether a person has approved the translation as it stands.
  get isApproved() {
    return !this.isEdited && this.sentence.origin === "memory";
  }

  // The translation with any edit. A source of one line has a translation of one line.
  get text() {
    if (!this.isEdited) return this.sentence.text;
    const edit = this.#edit.trim();
    return /[\t\n]/.test(this.sentence.source) ? edit : edit.replace(/\s*[\t\n]\s*/g, " ");
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  // Takes a new answer for the same source. An edit stays, unless the answer has caught up with it.
  update(sentence) {
    if (this.isEdited && this.text === sentence.text && sentence.origin === "memory") this.#edit = null;
    this.sentence = sentence;
    this.doubts = findDoubts(sentence);
    if (!this.isEdited && this.box.value !== sentence.text) this.box.value = sentence.text;
    const details = this.part("details");
    details.hidden = !sentence.links.length || sentence.source_tokens.length > MAX_DRAWN_TOKENS;
    this.#drawLinks();
    this.#show();
  }

  // Shows what went wrong with this sentence, until it is edited or taught again.
  warn(message) {
    this.part(".message").textContent = message;
  }

  #listen(actions) {
    const edit = (text) => {
      this.#edit = text === this.sentence.text ? null : text;
      this.warn("");
      this.#show();
      actions.changed(this);
    };
    this.box.addEventListener("input", () => edit(this.box.value));
    this.box.addEventListener("keydown", (event) => {
      if (!isConfirmKey(event) || event.repeat) return; // a held key would approve what is unread
      actions.teach(this);
      actions.goOn(this);
    });
    this.part("form").addEventListener("submit", (event) => {
      event.preventDefault();
      actions.teach(this);
    });
    this.part(".discard").addEventListener("click", () => {
      this.box.value = this.sentence.text;
      this.box.focus();
      edit(this.sentence.text);
    });
    this.part(".withdraw").addEventListener("click", () => {
      this.part(".teach").focus(); // this button is about to go
      actions.withdraw(this);
    });
    this.part("details").addEventListener("toggle", () => this.#drawLinks());
  }

  // Makes the row's marks, words and buttons agree with its state.
  #show() {
    writeMarked(this.part(".source"), this.sentence.source, this.doubts.inSource);
    writeMarked(this.part(".marks"), this.box.value, this.doubts.inTarget);
    this.part(".doubts").textContent = this.sentence.problem; // all that a screen reader gets
    this.element.classList.toggle("edited", this.isEdited);
    this.element.classList.toggle("approved", this.isApproved);
    const edited = this.canTeach ? "Edited, and not taught yet" : "Edited";
    this.part(".origin").textContent = this.isEdited ? edited : originOf(this.sentence);

    const teach = this.part(".teach");
    teach.hidden = !this.canTeach;
    teach.textContent = this.isEdited ? "Teach correction" : this.isApproved ? "Approved" : "Approve";
    teach.ariaDisabled = this.isApproved; // unlike `disabled`, this lets it keep the focus
    this.part(".discard").hidden = !this.isEdited;
    this.part(".withdraw").hidden = !(this.canTeach && this.isApproved && this.sentence.learnt);
  }

  // Draws the source's words under their tree, if there is one, and their links to the target's.
  #drawLinks() {
    const details = this.part("details");
    const parent = details.lastElementChild;
    parent.replaceChildren();
    if (!details.open || details.hidden) return;
    const { source_tokens: words, target_tokens: targets, links, heads } = this.sentence;
    const source = { words, heads: heads ?? [], relations: words.map(() => "") };
    drawCandidate(parent, source, { words: targets, links, units: [] });

    const frame = parent.lastElementChild;
    frame.tabIndex = 0; // so that the arrow keys scroll a wide drawing
    frame.role = "img";
    frame.ariaLabel = `Links. ${links.map(([i, j]) => `${words[i]}: ${targets[j]}`).join("; ")}`;
  }
}
