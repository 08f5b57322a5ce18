// Scores a pasted text. The text is neither stored nor put in the URL.
import { ask, optional, Problem } from "./api.js";
import { h, onSubmit, present } from "./dom.js";
import * as format from "./format.js";
import { empty, keywordCards, quiet } from "./parts.js";

const topKeywords = 20;

// These outlive the view, so that following a keyword and coming back loses nothing.
const input = h("textarea", { "aria-label": "Text to score", placeholder: "Paste a text here", required: "", dir: "auto" });
const outcome = h("div", { class: "stack", "aria-live": "polite" },
  empty("Keywords appear here", "They are the words that set the text apart from this corpus."));
const button = h("button", { class: "primary" }, "Find keywords");
const form = onSubmit(h("form", { class: "stack tight" }, input, h("div", { class: "row" }, button, quiet("or Ctrl+Enter"))), score);

input.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
});

let latest = new AbortController();

async function score() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  button.textContent = "Scoring…";
  const answer = await optional(ask("keywords", { top: topKeywords }, signal, input.value));
  if (signal.aborted) return;
  button.textContent = "Find keywords";
  outcome.replaceChildren(...present(answer instanceof Problem
    ? [empty("It cannot be scored", answer.message)]
    : [...keywordCards(answer), quiet(`Read as ${format.language(answer.language)}, with ${format.plural(answer.terms, "distinct term")}.`)]));
}

const content = [
  h("div", {}, h("h1", {}, "Score a text"), quiet("It is weighed against the corpus as it is now, and is not stored.")),
  h("div", { class: "columns reversed" }, form, outcome),
];

/** @type {import("./route.js").View} */
export const textView = async () => ({ title: "Score a text", content });
