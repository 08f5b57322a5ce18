// One term: how common it is, and where it matters most.
import { ask } from "./api.js";
import { h, onSubmit } from "./dom.js";
import * as format from "./format.js";
import { card, chips, gauge, hit, prose, quiet, tiles } from "./parts.js";
import { go, link } from "./route.js";

/** @import { Answers, Keyword } from "./api.js" */

const documents = 20;
const companions = 24;

/** @type {import("./route.js").View} */
export async function termView(parameters, signal) {
  const answer = await ask("term", { term: parameters.get("term"), word: parameters.get("word"), limit: documents }, signal);
  const word = parameters.get("label") ?? answer.word;
  const related = relatedKeywords(answer);
  const isKeyword = answer.hits.some((found) => found.keywords.some((keyword) => keyword.term === answer.term));
  return {
    title: word,
    content: [
      h("div", { class: "row spread" },
        h("div", {}, h("h1", { dir: "auto" }, word), word !== answer.term && quiet("Counted with its other forms as ", h("code", {}, answer.term))),
        lookUpForm()),
      tiles([
        ["Held by (df)", format.count(answer.df), `${format.percent(answer.df / Math.max(1, answer.n))} of ${format.count(answer.n)}`],
        ["Rarity (idf)", answer.idf.toFixed(3), answer.formula.idf_text],
        ["Ranked among", format.count(answer.total), answer.total === 1 ? "document" : "documents"],
      ]),
      answer.note && quiet(prose(answer.note)),
      h("div", { class: "columns" },
        card("Where it matters most", ranking(answer)),
        h("aside", { class: "stack" },
          related.length > 0 && card("Often beside it", chips(related)),
          h("div", { class: "stack tight" },
            h("a", { class: "button", href: link("search", { q: word.includes(" ") ? `"${word}"` : word }) }, "Search the text for it"),
            isKeyword && h("a", { class: "button", href: link("search", { keyword: answer.term }) }, "List all with this keyword")))),
    ],
  };
}

function lookUpForm() {
  const input = h("input", { "aria-label": "Another word", placeholder: "Another word", required: "", size: "16" });
  return onSubmit(h("form", { class: "row" }, input, h("button", {}, "Look up")), () => go(link("term", { word: input.value })));
}

/** @param {Answers["term"]} answer */
function ranking({ hits, df }) {
  if (hits.length === 0) return quiet(df === 0 ? "No document holds this term." : "The index lists none of its documents.");
  return h("ol", { class: "hits compact" }, hits.map((found) =>
    hit(found, gauge(found.score.toFixed(3), found.score, hits[0].score), null)));
}

/**
 * The keywords that most of the term's documents share.
 * @param {Answers["term"]} answer
 */
function relatedKeywords({ hits, term }) {
  /** @type {Map<string, Keyword[]>} */
  const uses = new Map();
  for (const keyword of hits.flatMap((found) => found.keywords)) {
    if (keyword.term !== term) uses.set(keyword.term, [...(uses.get(keyword.term) ?? []), keyword]);
  }
  return [...uses.values()].sort((a, b) => b.length - a.length).slice(0, companions).map(([first]) => first);
}
