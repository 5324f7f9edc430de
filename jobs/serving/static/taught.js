// The list of what a system was taught, in which each sentence can be withdrawn and restored.

import { ask, byId, fromTemplate } from "./asking.js";

const PAGE_PAIRS = 20;
const STATES = { learnt: "", replaced: "A newer translation is in use.", withdrawn: "Withdrawn." };

export class TaughtList {
  #languages;
  #limit = PAGE_PAIRS;
  #latest = new AbortController(); // of the newest request for the list

  // `change` takes the route that withdraws or restores, a system's languages, and a pair.
  constructor(change) {
    this.change = change;
    byId("taught").hidden = false;
    byId("taught-search").addEventListener("input", () => this.open(this.#languages));
    byId("taught-more").addEventListener("click", async () => {
      const shown = byId("taught-rows").children.length;
      this.#limit += shown;
      await this.refresh();
      this.#buttons()[shown]?.focus();
    });
  }

  // Shows the newest pairs of the system that has these languages.
  open(languages) {
    this.#languages = languages;
    this.#limit = PAGE_PAIRS;
    return this.refresh();
  }

  // Asks for the list again. If that fails, it says why in place of the list.
  async refresh() {
    this.#latest.abort();
    this.#latest = new AbortController();
    const { signal } = this.#latest;
    const search = byId("taught-search").value;
    try {
      const answer = await ask("taught", { ...this.#languages, search, limit: this.#limit }, signal);
      const none = search ? "Nothing that was taught has this text." : "Nothing has been taught yet.";
      this.#show(answer, answer.pairs.length ? "" : none);
    } catch (error) {
      if (!signal.aborted) this.#show({ pairs: [], more: false }, error.message);
    }
  }

  #buttons() {
    return [...byId("taught-rows").querySelectorAll("button")];
  }

  // Replaces the list. The focus stays with the pair that had it.
  #show({ pairs, more }, note) {
    const focused = document.activeElement.closest("#taught-rows li")?.dataset.pair;
    const rows = pairs.map((pair) => this.#row(pair, this.#languages));
    byId("taught-rows").replaceChildren(...rows);
    rows.find((row) => row.dataset.pair === focused)?.querySelector("button").focus();
    byId("taught-more").hidden = !more;
    byId("taught-note").textContent = note;
  }

  #row(pair, languages) {
    const row = fromTemplate("taught-row");
    row.classList.add(pair.state);
    row.dataset.pair = JSON.stringify([pair.source, pair.target]);
    for (const side of ["source", "target"]) {
      Object.assign(row.querySelector(`.${side}`), { textContent: pair[side], lang: languages[side] });
    }
    row.querySelector(".note").textContent = STATES[pair.state];

    const isWithdrawn = pair.state === "withdrawn";
    const button = row.querySelector("button");
    button.textContent = isWithdrawn ? "Restore" : "Withdraw";
    button.ariaLabel = `${button.textContent}: ${pair.target}`;
    button.addEventListener("click", () => this.change(isWithdrawn ? "restore" : "withdraw", languages, pair));
    return row;
  }
}
