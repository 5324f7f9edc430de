// Draws an explanation: the source tree, the links, and each unit's score.

const GAP = 14, LEVEL = 17, LINKS = 60;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/u;

// Children that are strings become text, and never markup.
function add(parent, name, attributes = {}, ...children) {
  const space = name === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function signed(value) {
  const size = Math.abs(value).toFixed(2);
  return Number(size) === 0 ? size : (value < 0 ? "−" : "+") + size;
}

const tone = (value) => (value < 0 ? "bad" : "good");
const isRightToLeft = (words) => words.filter((w) => RIGHT_TO_LEFT.test(w)).length > words.length / 3;

// Writes the words in a row, each in a cell of at least its least width.
function writeRow(svg, words, y, least) {
  const texts = words.map((word) => add(svg, "text", { y }, word));
  const widths = texts.map((text, at) => Math.max(text.getComputedTextLength(), least[at]) + GAP);
  return { texts, widths, width: widths.reduce((a, b) => a + b, 0) };
}

// Spreads a row over the width. Gives each word's middle.
function spread(row, width, reversed) {
  let start = 0;
  return row.widths.map((own, at) => {
    const middle = ((start += own) - own / 2) * width / row.width;
    const x = reversed ? width - middle : middle;
    row.texts[at].setAttribute("x", x);
    return x;
  });
}

// Each arc lies one level above the arcs inside it.
function arcsOf({ heads, relations }) {
  const arcs = heads.flatMap((head, word) => head ? [{
    word, head: head - 1, relation: relations[word],
    low: Math.min(word, head - 1), high: Math.max(word, head - 1),
  }] : []).sort((a, b) => a.high - a.low - (b.high - b.low));
  arcs.forEach((arc, at) => {
    const below = arcs.slice(0, at).filter((other) => other.low < arc.high && other.high > arc.low);
    arc.level = 1 + Math.max(0, ...below.map((other) => other.level));
  });
  return arcs;
}

function drawArc(svg, arc, xs, base) {
  const end = xs[arc.word], start = xs[arc.head] + 5 * Math.sign(end - xs[arc.head]);
  const top = base - LEVEL * arc.level, bend = 6 * Math.sign(end - start);
  const d = `M${start} ${base} V${top + 6} q0 -6 ${bend} -6 H${end - bend} q${bend} 0 ${bend} 6` +
    ` V${base} m-3 -5 l3 5 l3 -5`;
  svg.prepend(add(svg, "path", { class: "arc", d }));
  add(svg, "text", { class: "small relation", x: (start + end) / 2, y: top + 3 }, arc.relation);
}

// A unit that is `deciding` holds a changed word, and stands out from the others.
function drawUnit(svg, unit, words, xs, y, deciding) {
  const group = add(svg, "g", { class: deciding ? "unit deciding" : "unit" });
  const ends = [xs[unit.start], xs[unit.end - 1]], x = (ends[0] + ends[1]) / 2;
  const d = `M${Math.min(...ends) - 12} ${y + 6} v4 H${Math.max(...ends) + 12} v-4`;
  add(group, "path", { class: "brace", d });
  if (unit.score === null) return;
  add(group, "text", { class: "small score", x, y: y + 24 }, signed(unit.score));
  if (!unit.context) return;
  add(group, "text", { class: "small", x, y: y + 41 }, words[unit.context.word]);
  add(group, "text", { class: "small", x, y: y + 54 }, signed(-unit.context.effect));
}

function drawCandidate(parent, explanation, candidate, isChanged = []) {
  const { words, relations } = explanation, reversed = isRightToLeft(words);
  const frame = add(parent, "div", { class: "wide", dir: reversed ? "rtl" : "ltr" });
  const svg = add(frame, "svg", { class: "drawing", direction: "ltr" });
  const arcs = arcsOf(explanation), base = 12 + LEVEL * Math.max(0, ...arcs.map((arc) => arc.level));
  const sourceY = base + 18, targetY = sourceY + LINKS + 22;

  const least = candidate.words.map(() => 0);
  for (const unit of candidate.units) {
    const note = add(svg, "text", { class: "small" }, unit.context ? words[unit.context.word] : "");
    least.fill(Math.max(30, note.getComputedTextLength()) / (unit.end - unit.start), unit.start, unit.end);
    note.remove();
  }
  const source = writeRow(svg, words, sourceY, relations.map((name) => 6 * name.length));
  const target = writeRow(svg, candidate.words, targetY, least);
  const width = Math.max(source.width, target.width, 1);
  // Both rows run the source's way, so that a monotone translation has no crossing links.
  const [above, below] = [source, target].map((row) => spread(row, width, reversed));

  if (candidate.decider) source.texts[candidate.decider.word].classList.add("decider");
  target.texts.forEach((text, at) => text.classList.toggle("changed", Boolean(isChanged[at])));
  for (const arc of arcs) drawArc(svg, arc, above, base);
  for (const [i, j] of candidate.links) {
    add(svg, "line", { class: "link", x1: above[i], y1: sourceY + 7, x2: below[j], y2: targetY - 16 });
  }
  for (const unit of candidate.units) {
    drawUnit(svg, unit, words, below, targetY, isChanged.slice(unit.start, unit.end).includes(true));
  }
  svg.setAttribute("width", width);
  svg.setAttribute("height", targetY + 62);
}

// For each candidate, which of its words some other candidate lacks.
function unsharedWords(candidates) {
  return candidates.map(({ words }) =>
    words.map((word) => candidates.some((other) => !other.words.includes(word))));
}

// `changedWords` has a mask for each candidate, which is used if it fits the model's words.
function explain(parent, explanation, names, model, changedWords = []) {
  const { candidates, words } = explanation, best = Math.max(...candidates.map((c) => c.score));
  const unshared = unsharedWords(candidates);
  candidates.forEach((candidate, at) => {
    const { score, decider } = candidate;
    add(parent, "h3", { dir: "auto" }, names[at]);
    if (score !== null) {
      const behind = score < best ? `${(best - score).toFixed(2)} behind the best` : "the best";
      const verdict = add(parent, "p", { class: "note" }, `${model} gives ${signed(score)}, ${behind}. `);
      if (decider) {
        const gap = best - score - decider.effect;
        verdict.append("With ");
        add(verdict, "bdi", {}, words[decider.word]);
        verdict.append(` (word ${decider.word + 1}) hidden from the model, it would be ` +
          `${Math.abs(gap).toFixed(2)} ${gap < 0 ? "ahead" : "behind"}.`);
      }
    }
    const fits = changedWords[at]?.length === candidate.words.length;
    drawCandidate(parent, explanation, candidate, fits ? changedWords[at] : unshared[at]);
  });
  const note = add(parent, "p", { class: "note" }, "A bracket marks a unit: the target words " +
    "that translate one source word. The words that differ, and their units, are in bold.");
  if (candidates.some((candidate) => candidate.units.some((unit) => unit.score !== null))) {
    note.append(" Under a unit are its score, the other source word that matters most to it, " +
      "and how the score changes when that word is hidden from the model.");
  }
}
