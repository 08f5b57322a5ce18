// The first screen: what the corpus, or a selection of it, holds.
import * as format from "../core/format.js";
import { want } from "../core/live.js";
import { monitor } from "../core/monitor.js";
import { link } from "../core/route.js";
import { asked, documentsLink, during, isEverything } from "../core/selection.js";
import { chartOf } from "../core/timeline.js";
import { attention } from "../parts/attention.js";
import { card, countLink, isolated, prose, quiet, tally, tiles, when } from "../parts/basics.js";
import { nothingSelected } from "../parts/empty.js";
import { counted, dividingFields, fieldCard, heading } from "../parts/filters.js";
import { omissionTiles } from "../parts/omissions.js";
import { standoutChips } from "../parts/standouts.js";
import { histogram } from "../parts/timeline.js";
import { h } from "../preact/preact.js";

/** @import { Results, Status, Themes, Trending } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Tile } from "../parts/basics.js" */
/** @import { Child } from "../preact/preact.js" */

const themeWords = 5;
const trendingTerms = 16;

/** @type {import("../parts/frame.js").View} */
export function overviewView(selection) {
  const counts = counted(selection);
  return {
    title: "Overview",
    content: [
      heading(selection, "Overview"),
      attention(),
      counts.problem?.code === "no_index" && monitor.status && tiles(corpusTiles(selection, monitor.status, format.count(monitor.status.documents))),
      when(counts, (results) => (results.total > 0 ? summary(selection, results) : nothingSelected(selection, results))),
    ],
  };
}

/**
 * What the status tells of the whole corpus, which needs no index.
 * @type {(selection: Selection, status: Status, documents: Child) => Tile[]}
 */
const corpusTiles = (selection, status, documents) => [
  { label: "Documents", figure: documents, remark: `from ${format.bytes(status.bytes)}` },
  { label: "Vocabulary", figure: format.count(status.vocabulary), remark: "distinct terms" },
  ...omissionTiles(selection, status),
];

/** @type {(selection: Selection, results: Results) => Child} */
function summary(selection, results) {
  const chart = chartOf(selection).value;
  const trending = want("trending", { ...asked(selection), limit: trendingTerms });
  const themes = want("themes", asked(selection));
  /** @type {(view: string, title: string) => Child} */
  const leading = (view, title) => h("a", { href: link(view, selection) }, `${title} →`);
  return [
    figures(selection, results),
    h("div", { class: "columns even level" },
      card(leading("themes", "Themes"), when(themes, (value) => themeTally(selection, value))),
      card(leading("trending", "Trends"),
        chart && chart.stretches.length > 0 && histogram("search", selection, chart),
        when(trending, (value) => latest(selection, value)))),
    h("div", { class: "cards" }, shownFields(results).map((field) => fieldCard(selection, field))),
  ];
}

/**
 * A corpus of one type or language says so too.
 * @param {Results} results
 */
function shownFields(results) {
  const dividing = dividingFields(results);
  return (results.fields ?? []).filter((field) => dividing.includes(field) || (["type", "language"].includes(field.field) && field.values.length > 0));
}

/** @type {(selection: Selection, results: Results) => Child} */
function figures(selection, { total }) {
  const { status } = monitor;
  const documents = countLink(documentsLink(selection), total);
  const { value: copies, problem } = want("duplicates", asked(selection));
  return tiles([
    ...(status && isEverything(selection) ? corpusTiles(selection, status, documents) : [{ label: "Documents", figure: documents }]),
    {
      label: "Duplicates",
      figure: copies ? countLink(link("duplicates", selection), copies.total) : h("a", { href: link("duplicates", selection) }, problem ? "?" : "…"),
      remark: copies && `${format.noun(copies.total, "group")} of copies`,
    },
  ]);
}

/** @type {(selection: Selection, themes: Themes) => Child} */
const themeTally = (selection, { themes }) =>
  h("div", { class: "roomy" }, tally("themes", themes.map(({ filter, words, size }) =>
    ({ key: words[0], href: documentsLink({ ...selection, theme: filter }), label: themeLabel(words.slice(0, themeWords)), n: size }))));

/** @param {string[]} words */
const themeLabel = (words) => (words.length > 0 ? words.map((word, i) => [i > 0 && ", ", i < 2 ? h("strong", {}, isolated(word)) : isolated(word)]) : "None of these");

/** @type {(selection: Selection, trending: Trending) => Child} */
const latest = (selection, { from, to, terms, note }) =>
  h("div", { class: "stack tight" }, terms.length > 0
    ? [quiet("Stands out in ", h("a", { href: link("trending", during(selection, from, to)) }, format.period(from, to)), ":"), standoutChips(during(selection, from, to), terms)]
    : quiet(prose(note ?? "nothing stands out")));
