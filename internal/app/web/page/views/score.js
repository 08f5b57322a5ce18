// Scores a pasted text. It is neither stored on the server nor put in the URL.
import * as format from "../core/format.js";
import { need, redraw, want } from "../core/live.js";
import { isolated, joined, notice, quiet, submitting, when } from "../parts/basics.js";
import { keywordCard } from "../parts/keywords.js";
import { h } from "../preact/preact.js";

/** @import { Explanation } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const topKeywords = 20;
const smallCorpus = 10;
const draftKey = "termflow.draft";
// A tab's storage holds a few megabytes, and refuses more.
const longestDraft = 500e3;

/**
 * What is in the box, what was last scored, and the language. They outlast the view, and a reload.
 * @type {{typed: string, scored: string, language: string}}
 */
const draft = JSON.parse(sessionStorage.getItem(draftKey) ?? '{"typed": "", "scored": "", "language": ""}');

/** @param {Partial<typeof draft>} change */
function keep(change) {
  Object.assign(draft, change);
  if (draft.typed.length + draft.scored.length < longestDraft) sessionStorage.setItem(draftKey, JSON.stringify(draft));
  else sessionStorage.removeItem(draftKey);
  if (!("typed" in change)) redraw();
}

/** @type {import("../parts/frame.js").View} */
export function scoreView(selection) {
  const { language } = draft;
  return {
    title: "Score a text",
    content: [
      h("div", {}, h("h1", {}, "Score a text"), quiet("It is weighed against the whole corpus as it is now, and is not added to it.")),
      h("div", { class: "columns even" },
        form(language),
        h("div", { class: "stack" }, draft.scored
          ? when(need("keywords", { language, top: topKeywords }, draft.scored), (explanation) => outcome(selection, explanation, language))
          : notice("Keywords appear here", "They are the words that set the text apart from this corpus."))),
    ],
  };
}

/** @param {string} language */
function form(language) {
  const languages = (want("languages", {}).value?.languages ?? []).map((code) => [code, format.language(code)]).sort(([, a], [, b]) => a.localeCompare(b));
  const score = submitting(({ text }) => keep({ scored: text.value }));
  /** @param {Event} event */
  const field = (event) => /** @type {HTMLInputElement} */ (event.target);
  return h("form", { class: "stack tight", onSubmit: score },
    h("textarea", {
      name: "text", "aria-label": "Text to score", placeholder: "Paste a text here", required: true, dir: "auto", defaultValue: draft.typed,
      onInput: (/** @type {Event} */ event) => keep({ typed: field(event).value }),
      onKeyDown: (/** @type {KeyboardEvent} */ event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field(event).form?.requestSubmit();
      },
    }),
    h("div", { class: "row" },
      h("select", { "aria-label": "Language", onChange: (/** @type {Event} */ event) => keep({ language: field(event).value }) },
        [["", "Detect the language"], ...languages].map(([code, name]) => h("option", { key: code, value: code, defaultSelected: code === language }, name))),
      h("button", { class: "primary" }, "Find keywords"),
      h("span", { class: "quiet wide-only" }, "or Ctrl+Enter")));
}

/** @type {(selection: Selection, explanation: Explanation, chosen: string) => Child} */
const outcome = (selection, explanation, chosen) => [
  h("div", { class: "stack tight remarks", role: "status" },
    h("p", {}, `Read as ${format.language(explanation.language)}, with ${format.plural(explanation.terms, "distinct term")}.`,
      !chosen && " If that is wrong, choose the language."),
    explanation.n < smallCorpus && tooSmall(explanation.n),
    explanation.n > 1 && lacking(explanation)),
  keywordCard(selection, explanation),
];

/** @param {number} n */
const tooSmall = (n) =>
  h("p", { class: "caution" }, `A word scores by being rare in the corpus, which has ${format.plural(n, "document")}. `,
    n < 2 ? "That is too few to score a text; load more first." : "With so few, these scores say little.");

/** @param {Explanation} explanation */
function lacking({ keywords }) {
  const unknown = keywords.filter(({ df }) => df === 0).map(({ word }) => isolated(word));
  return unknown.length > 0 && h("p", { class: "lacking" },
    "No document of the corpus has ", h("em", {}, joined(", ", unknown)), ". Such a word is weighed as if one did, so it counts as very rare. ",
    "It may be new, misspelt, or in another language than the corpus.");
}
