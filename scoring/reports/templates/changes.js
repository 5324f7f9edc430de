// Lists the changed sentences of the chosen pair of systems, and draws one when it is opened.

function addChange(list, pair, change) {
  const details = add(list, "details");
  const summary = add(details, "summary");
  add(summary, "b", { class: tone(change.gain) }, `${signed(change.gain)} BLEU`);
  summary.append(" ");
  add(summary, "small", { class: "searched" }, `sentence ${change.sentence + 1}`);
  const rows = add(summary, "dl");
  const names = [pair.baseline, pair.system];
  const addRow = (name, ...text) => {
    add(rows, "dt", {}, name);
    return add(rows, "dd", { dir: "auto", class: "searched" }, ...text);
  };
  addRow("Source", change.explanation.words.join(" "));
  for (const reference of change.references) addRow("Reference", reference);
  const changedWords = ["del", "ins"].map((mark, side) => {
    const cell = addRow(names[side]);
    const isChanged = [];
    for (const piece of change.pieces.filter((each) => each[side])) {
      const differs = piece[0] !== piece[1];
      add(cell, differs ? mark : "span", {}, piece[side]).after(" ");
      isChanged.push(...piece[side].split(" ").map(() => differs));
    }
    return isChanged;
  });
  const draw = () => explain(add(details, "div"), change.explanation, names, pair.model, changedWords);
  details.addEventListener("toggle", draw, { once: true });
}

// The typed text in any case. Tokenising puts spaces into Chinese and Japanese, which a user omits.
function patternOf(typed) {
  const escaped = typed.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const unspaced = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]";
  const between = new RegExp(`(?<=${unspaced})(?=${unspaced})`, "gu");
  return new RegExp(escaped.replace(between, " ?"), "giu");
}

// A range for each match in an element's text, which may run through several of its children.
function findMatches(element, pattern) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const places = [];
  while (walker.nextNode()) {
    for (let at = 0; at < walker.currentNode.length; at++) places.push([walker.currentNode, at]);
  }
  return [...element.textContent.matchAll(pattern)].map((match) => {
    const [lastNode, lastOffset] = places[match.index + match[0].length - 1];
    const range = new Range();
    range.setStart(...places[match.index]);
    range.setEnd(lastNode, lastOffset + 1);
    return range;
  });
}

function listChanges(pairs) {
  const [choice, search, found, summary, list] =
    ["pair", "search", "found", "changed", "sentences"].map((id) => document.getElementById(id));

  function filter() {
    const all = [...list.querySelectorAll("details")];
    const pattern = search.value.trim() ? patternOf(search.value) : null;
    const marks = new Highlight();
    for (const details of all) {
      const cells = pattern ? [...details.querySelectorAll(".searched")] : [];
      const matches = cells.flatMap((cell) => findMatches(cell, pattern));
      details.hidden = pattern !== null && matches.length === 0;
      for (const range of matches) marks.add(range);
    }
    CSS.highlights.set("found", marks);
    found.textContent = `${all.filter((details) => !details.hidden).length} of ${all.length}`;
  }

  function fill() {
    const pair = pairs[choice.selectedIndex];
    const { counts } = pair;
    summary.textContent = `Changed sentences: ${counts.changed} of ${counts.sentences}. ` +
      `Better by sentence BLEU: ${counts.gains}. Worse: ${counts.losses}.`;
    list.replaceChildren();
    for (const kind of ["gains", "losses"].filter((each) => counts[each])) {
      const group = add(list, "div", { id: kind });
      add(group, "h3", {}, `The greatest ${kind}: ${pair[kind].length} of ${counts[kind]}`);
      for (const change of pair[kind]) addChange(group, pair, change);
    }
    filter();
  }

  choice.addEventListener("change", fill);
  search.addEventListener("input", filter);
  // After Back, the browser refills the controls only once the page has loaded, and sends no event.
  window.addEventListener("pageshow", (event) => event.persisted || setTimeout(refill));
  const shown = () => `${choice.selectedIndex} ${search.value}`;
  const atFirst = shown();
  const refill = () => shown() === atFirst || fill();
  fill();
}
