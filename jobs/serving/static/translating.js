// The server's page: it translates what is typed, and teaches what the reviewer approves.

import { ask, byId, isConfirmKey, say } from "./asking.js";
import { Review } from "./review.js";
import { TaughtList } from "./taught.js";

const CHANGES = {
  withdraw: "Withdrawn. You can restore it under Taught.",
  restore: "Restored.",
};

const sourceBox = byId("source");
const translationBox = byId("translation");

let review;
let taughtList; // only if the server learns
let pending = null; // the AbortController of the translation that is awaited
let typingTimer;

const chosenLanguages = () => ({ ...byId("languages").selectedOptions[0].dataset });

// Translates the text in the box, and gives whether that went well.
// An answer that a newer request has overtaken is dropped, and a failure changes no sentence.
async function translate() {
  clearTimeout(typingTimer);
  pending?.abort();
  const languages = chosenLanguages();
  const q = sourceBox.value;
  sourceBox.lang = languages.source;
  if (!q.trim()) {
    review.show({ text: "", sentences: [] }, languages);
    say("");
    return true;
  }

  const request = (pending = new AbortController());
  say("Translating…");
  try {
    const { details } = await ask("translate", { ...languages, q, details: true }, request.signal);
    translationBox.lang = languages.target;
    review.show(details, languages);
    const inRows = details.sentences.filter(({ origin }) => origin === "search").map(({ problem }) => problem);
    const problems = details.problems.filter((problem) => !inRows.includes(problem));
    if (problems.length) say(`Check the translation: ${problems[0]}.`, "bad");
    else say("Translated.");
    return !problems.length;
  } catch (error) {
    const stale = translationBox.value ? " The translation shown is an earlier one." : "";
    if (!request.signal.aborted) say(error.message + stale, "bad");
    return false;
  } finally {
    if (pending === request) pending = null;
  }
}

// Teaches one sentence as it stands. The others do not change under the reviewer's eyes.
async function teach(row) {
  if (!row.canTeach || row.isApproved) return;
  if (row.isBusy) return say("This sentence is still being taught. Try again in a moment.", "bad");
  const { text } = row;
  const warn = (message) => {
    row.warn(message);
    say(message, "bad");
  };
  if (!text) return warn("Not taught: the translation is empty.");

  row.isBusy = true;
  row.warn("");
  say("Teaching…");
  try {
    const { notes } = await ask("suggest", { ...row.languages, q: row.sentence.source, s: text });
    taughtList.refresh();
    if (notes) return warn(`Stored, but ${notes.join("; and ")}.`);
    review.showTaught(row, text);
    if (pending && !(await translate())) return; // the awaited answer may be older than this pair
    say("Taught. The system uses this translation from now on.", "good");
  } catch (error) {
    warn(`Not taught. ${error.message}`);
  } finally {
    row.isBusy = false;
  }
}

// Withdraws a pair or restores it, by the route of that name, and shows what follows from that.
async function change(route, languages, { source, target }) {
  try {
    const { count } = await ask(route, { ...languages, q: source, s: target });
    const [isTranslated] = await Promise.all([translate(), taughtList.refresh()]);
    if (!count) say(`There was nothing to ${route}: the pair has changed meanwhile.`, "bad");
    else if (isTranslated) say(CHANGES[route], "good");
  } catch (error) {
    say(error.message, "bad");
  }
}

function withdraw({ languages, sentence }) {
  return change("withdraw", languages, { source: sentence.source, target: sentence.text });
}

// Copies the whole translation. Browsers keep their newer way from a page without HTTPS.
function copy() {
  if (!translationBox.value) return say("There is nothing to copy yet.", "bad");
  translationBox.focus({ preventScroll: true });
  translationBox.select();
  if (!document.execCommand("copy")) return say("The text is selected: copy it by hand.", "bad");
  byId("copy").focus();
  say("Copied.", "good");
}

// Shows the chosen system: its translation of the text, and what it was taught.
function openSystem() {
  taughtList?.open(chosenLanguages());
  return translate();
}

// Makes a form's button, and Ctrl+Enter anywhere in it, do something.
function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  form.addEventListener("keydown", (event) => {
    if (isConfirmKey(event)) form.requestSubmit();
  });
}

// Fits the page to the server, and starts to listen to the user.
async function start() {
  const settings = await ask("frontend/settings");
  for (const { source, target } of settings.systems) {
    const codes = { "data-source": source.code, "data-target": target.code };
    add(byId("languages"), "option", codes, `${source.name} to ${target.name}`);
  }
  byId("key-field").hidden = !settings.keyRequired;
  byId(settings.suggestions ? "teaching-on" : "teaching-off").hidden = false;
  review = new Review(settings.suggestions, { teach, withdraw });
  if (settings.suggestions) taughtList = new TaughtList(change);

  onSubmit(byId("settings-form"), openSystem);
  onSubmit(byId("source-form"), translate);
  byId("settings-form").addEventListener("change", openSystem);
  byId("copy").addEventListener("click", copy);
  sourceBox.addEventListener("input", () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(translate, settings.frontendTimeout);
  });
  window.addEventListener("beforeunload", (event) => {
    if (review.hasEdits) event.preventDefault(); // the browser then asks before it leaves
  });
  await openSystem(); // with whatever was typed while the page was loading
}

start().catch((error) => say(error.message, "bad"));
