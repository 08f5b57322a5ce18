// One term: how common it is, and where it matters most.
import * as format from "../core/format.js";
import { need, want } from "../core/live.js";
import { go, link } from "../core/route.js";
import { asked, documentsLink, everything, isEverything, readerLink, termLink, termOf, withKeyword, withTerm, wordOf } from "../core/selection.js";
import { barsOf, chartOf } from "../core/timeline.js";
import { bar, card, chips, countLink, isolated, prose, quiet, submitting, tiles, when } from "../parts/basics.js";
import { sizeOf } from "../parts/filters.js";
import { path, titleOf } from "../parts/paths.js";
import { histogram } from "../parts/timeline.js";
import { h } from "../preact/preact.js";

/** @import { Term } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const documents = 15;
const companions = 20;

/** @type {import("../parts/frame.js").View} */
export function termView(selection, parameters) {
  const typed = parameters.get("word");
  const stem = parameters.get("stem") ?? "";
  const word = typed ?? wordOf(stem);
  const lookUp = submitting((fields) => go(link("term", { word: fields.word.value, ...selection })));
  return {
    title: word,
    key: word,
    content: [
      h("div", { class: "row spread" },
        h("h1", {}, isolated(word)),
        h("form", { class: "row", onSubmit: lookUp },
          h("input", { name: "word", "aria-label": "Another word", placeholder: "Another word", required: true, size: 16 }), h("button", {}, "Look up"))),
      when(need("term", { ...(typed ? { word: typed } : { term: termOf(stem) }), limit: documents }), (answer) => details(selection, { ...answer, word })),
    ],
  };
}

/** @type {(selection: Selection, term: Term) => Child} */
function details(selection, term) {
  const holders = withTerm(everything, term);
  const chart = term.total > 0 && chartOf(holders).value;
  const beside = term.total > 0 && want("distinctive", { ...asked(holders), limit: companions }).value?.groups[0].terms.filter((other) => other.term !== term.term);
  return [
    figures(selection, term),
    term.note && quiet(prose(term.note)),
    term.hits.length > 0 && h("div", { class: "columns halves" },
      card("Where it matters most", h("ol", { class: "list compact" }, term.hits.map((found) =>
        h("li", { key: found.id },
          h("div", { class: "hit-head" },
            h("h3", {}, h("a", { href: readerLink(holders, found.id) }, isolated(titleOf(found)))),
            h("span", { class: "gauge", title: "Its score there" }, bar(found.score, term.hits[0].score), found.score.toFixed(2))),
          quiet(path(found.id)))))),
      h("div", { class: "stack" },
        chart && barsOf(chart.stretches).length > 1 && card("Over time", histogram("search", holders, chart)),
        beside && beside.length > 0 && card("Often beside it", chips(beside.map((other) => ({ key: other.term, href: termLink(selection, other), label: isolated(other.word) })))))),
  ];
}

/**
 * The counts that are links come from the index, where the links lead. The df needs none.
 * @type {(selection: Selection, term: Term) => Child}
 */
function figures(selection, term) {
  /** @type {(label: string, narrowed: Selection, remark: string) => import("../parts/basics.js").Tile | false} */
  function tile(label, narrowed, remark) {
    const total = term.total > 0 ? sizeOf(narrowed) : 0;
    return Boolean(total) && { label, figure: countLink(documentsLink(narrowed), total ?? 0), remark };
  }
  const rate = `${format.percent(term.df / Math.max(1, term.n))} of ${format.plural(term.n, "document")}`;
  return tiles([
    { label: "In any form, in", figure: term.total > 0 ? countLink(documentsLink(withTerm(everything, term)), term.total) : format.count(term.df), remark: rate },
    tile("A keyword of", withKeyword(everything, term), "in which it ranks near the top"),
    !isEverything(selection) && tile("In your selection", withTerm(selection, term), "with your search and filters"),
    { label: "Rarity (idf)", figure: term.idf.toFixed(2), remark: term.formula.idf_text },
  ]);
}
