// The server's page: it translates what is typed, draws each sentence, and sends corrections.
// `add` and `drawCandidate` are those of the reports' drawing.js, and never make markup of text.

const MAX_DRAWN_SENTENCES = 50;
const MAX_DRAWN_TOKENS = 200;
const ORIGINS = {
  memory: "From the translation memory",
  glossary: "From the glossary",
  search: "Found by the search",
  unchanged: "Left as it was",
};

const byId = (id) => document.getElementById(id);
const sourceBox = byId("source");
const translationBox = byId("translation");
const languageMenu = byId("languages");

let settings; // the server's /frontend/settings
let shown = null; // the request whose translation is on the page, and that translation
let latest = new AbortController(); // of the newest request for a translation
let typingTimer;

// The server's answer. A refusal throws an error with the server's reason.
async function ask(path, parameters, signal) {
  const options = parameters && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...parameters, api_key: byId("key").value }),
    signal,
  };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.status === 503) throw new Error("The server is too busy.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Tells the user something. `tone` is "good", "bad" or nothing.
function say(message, tone = "") {
  byId("status").textContent = message;
  byId("status").className = tone;
}

// Translates the text in the box. An answer that a newer request has overtaken is dropped.
async function translate() {
  clearTimeout(typingTimer);
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  const request = { q: sourceBox.value, ...languageMenu.selectedOptions[0].dataset };
  sourceBox.lang = request.source;
  translationBox.lang = request.target;
  if (!request.q.trim()) {
    show(null);
    say("");
    return;
  }
  say("Translating…");
  try {
    const answer = await ask("translate", { ...request, details: true }, signal);
    show({ request, text: answer.translatedText }, answer.details.sentences);
    if (answer.problems) say(`Not translated in full: ${answer.problems[0]}.`, "bad");
    else say("Translated.");
  } catch (error) {
    if (signal.aborted) return;
    show(null);
    say(error.message, "bad");
  }
}

// Puts a translation and its sentences on the page, or clears the page for null.
function show(translation, sentences = []) {
  shown = translation;
  translationBox.value = translation?.text ?? "";
  const section = byId("sentences");
  section.replaceChildren();
  for (const sentence of sentences.slice(0, MAX_DRAWN_SENTENCES)) showSentence(section, sentence);
  if (sentences.length > MAX_DRAWN_SENTENCES) {
    add(section, "p", { class: "note" }, `Only the first ${MAX_DRAWN_SENTENCES} are shown here.`);
  }
}

// Says where a sentence's translation came from, and draws its links if it has any.
function showSentence(parent, sentence) {
  const article = add(parent, "article");
  add(article, "h2", { dir: "auto" }, sentence.text);
  const confidence = Math.round(100 * sentence.confidence);
  const note = add(article, "p", { class: "note" });
  note.append(`${ORIGINS[sentence.origin]}. Confidence: ${confidence}%.`);
  if (sentence.unknown_words.length) {
    note.append(" Unknown words: ");
    add(note, "bdi", {}, sentence.unknown_words.join(", "));
  }
  if (sentence.links.length && sentence.source_tokens.length <= MAX_DRAWN_TOKENS) {
    drawSentence(article, sentence);
  }
}

// Draws the source's words under their tree, if there is one, and their links to the target's.
function drawSentence(parent, sentence) {
  const words = sentence.source_tokens;
  const source = { words, heads: sentence.heads ?? [], relations: words.map(() => "") };
  drawCandidate(parent, source, { words: sentence.target_tokens, links: sentence.links, units: [] });

  const links = sentence.links.map(([i, j]) => `${words[i]}: ${sentence.target_tokens[j]}`);
  const frame = parent.lastElementChild;
  frame.tabIndex = 0; // so that the arrow keys scroll a wide drawing
  frame.setAttribute("role", "img");
  frame.setAttribute("aria-label", `Links. ${links.join("; ")}`);
}

// Teaches the edited translation, as that of the text which it was made from.
async function teach() {
  if (!shown || shown.request.q !== sourceBox.value) {
    say("Translate your text first, and then correct the translation.", "bad");
    return;
  }
  const taught = shown;
  const correction = translationBox.value;
  say("Learning…");
  try {
    await ask("suggest", { ...taught.request, s: correction });
    if (shown === taught && translationBox.value === correction) await translate();
    say("Learnt. The system uses your translation from now on.", "good");
  } catch (error) {
    say(error.message, "bad");
  }
}

// Makes a form's button, and Ctrl+Enter anywhere in it, do something.
function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}

// Gives the menu an entry for each system.
function listLanguages(languages) {
  const names = new Map(languages.map(({ code, name }) => [code, name]));
  for (const { code, name, targets } of languages) {
    for (const target of targets) {
      const pair = { "data-source": code, "data-target": target };
      add(languageMenu, "option", pair, `${name} to ${names.get(target)}`);
    }
  }
}

// Fits the page to the server, and starts to listen to the user.
async function start() {
  settings = await ask("frontend/settings");
  listLanguages(await ask("languages"));
  byId("key-field").hidden = !settings.keyRequired;
  byId("teach").hidden = !settings.suggestions;
  translationBox.readOnly = !settings.suggestions;
  byId("teaching-note").textContent = settings.suggestions
    ? "Edit the translation above first."
    : "To correct translations here, start the server with --allow-suggestions.";

  onSubmit(byId("settings-form"), translate);
  onSubmit(byId("source-form"), translate);
  onSubmit(byId("correction-form"), teach);
  byId("settings-form").addEventListener("change", translate);
  sourceBox.addEventListener("input", () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(translate, settings.frontendTimeout);
  });
  await translate(); // whatever was typed while the page was loading
}

start().catch((error) => say(error.message, "bad"));
