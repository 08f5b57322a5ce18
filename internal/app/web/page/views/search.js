// A selection's documents, best or newest first.
import * as format from "../core/format.js";
import { monitor } from "../core/monitor.js";
import { here, wholeNumber } from "../core/route.js";
import { searching } from "../core/searchlog.js";
import { asked, documentsLink, filterWords, readerLink, withKeyword } from "../core/selection.js";
import { chartOf } from "../core/timeline.js";
import { chips, choices, count, isolated, joined, notes, notice, pager, quiet, sidebar, skipTo, when, wide } from "../parts/basics.js";
import { nothingSelected } from "../parts/empty.js";
import { counted, facetCards, heading, sizeOf } from "../parts/filters.js";
import { omittedNamesakes } from "../parts/omissions.js";
import { path, titleOf } from "../parts/paths.js";
import { screenful } from "../parts/text.js";
import { datesForm, histogram } from "../parts/timeline.js";
import { h } from "../preact/preact.js";

/** @import { Hit, Results } from "../core/answers.js" */
/** @import { Opening } from "../core/searchlog.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const pageSize = 10;
const lastPage = 1000; // the API pages through 10,000 results
const hitKeywords = 6;
const middleButton = 1;
const ruling = /[+|]?([-=~_*#.])(?: ?\1){3,}[+|]?/g; // the lines of a plain-text table or heading, and the dots of a table of contents

/** @type {import("../parts/frame.js").View} */
export function searchView(selection) {
  const page = wholeNumber("page", 1);
  const sort = selection.sort || (selection.q ? "relevance" : "time");
  const { found, opened } = searching(selection, { ...asked(selection), mark: filterWords(selection), sort, offset: (page - 1) * pageSize, limit: pageSize });
  const total = found.value?.total;
  const size = total === undefined ? "Documents" : format.plural(total, "document");
  return {
    title: selection.q ? `${format.brief(selection.q)}: ${size}` : size,
    content: [
      heading(selection, size, selection.q && Boolean(total) && order(sort)),
      found.value && advice(selection, found.value),
      found.value?.total === 0 ? [omittedNamesakes(selection), nothingSelected(selection, found.value)] : h("div", { class: "columns filtered" },
        filters(selection),
        h("div", { class: "stack" }, when(found, (results) => hits(selection, results, page, opened)), omittedNamesakes(selection))),
      selection.q && monitor.status?.search_log && logNote(selection),
    ],
  };
}

/** @param {Selection} selection */
const logNote = ({ unlogged }) =>
  h("p", { class: "quiet log-note" },
    unlogged ? "This search was followed from the Searches view, and is not logged." : "Searches and the hits that you open are logged, without your name or address.");

/** @param {string} sort */
const order = (sort) =>
  choices("Order", [["relevance", "Best first"], ["time", "Newest first"]].map(([value, label]) =>
    ({ href: here({ sort: value, page: "" }), label, chosen: value === sort })));

/** @type {(selection: Selection, results: Results) => Child} */
function advice(selection, { suggestion, total, notes: sentences }) {
  const strict = { ...selection, match: "all" };
  const every = !selection.match && /\S\s+\S/.test(selection.q) ? sizeOf(strict) : undefined;
  const lines = [
    suggestion && h("p", { class: "suggestion" }, "Did you mean ", h("a", { href: documentsLink({ ...selection, q: suggestion }) }, isolated(format.brief(suggestion))), "?"),
    every !== undefined && every < total && (every > 0
      ? quiet(h("a", { href: documentsLink(strict) }, count(every), ` ${format.noun(every, "has", "have")} every word`), ", and the rest some of them.")
      : quiet("None has every word.")),
    ...(total > 0 ? notes(sentences) : []),
  ].filter(Boolean);
  return lines.length > 0 && h("div", { class: "advice" }, lines);
}

/** @param {Selection} selection */
function filters(selection) {
  const chart = chartOf(selection).value;
  const facets = counted(selection);
  // On a phone it folds again after a choice, to show what that has done.
  return sidebar({ id: "filters", key: wide.matches ? "" : documentsLink(selection) }, "Filters",
    skipTo(".hits a", "Skip to the documents"),
    (!chart || chart.stretches.length > 0) && h("section", { class: "card dated" },
      h("h2", {}, "date"),
      chart && histogram("search", selection, chart),
      datesForm(documentsLink, selection, chart?.span),
      chart && chart.undated > 0 && quiet(`${format.count(chart.undated)} without a date`)),
    facets.value && facetCards(selection, facets.value));
}

/** @type {(selection: Selection, results: Results, page: number, opened?: (hit: Opening) => void) => Child} */
const hits = (selection, results, page, opened) => [
  results.hits.length > 0
    ? h("ol", { class: "card list hits" }, results.hits.map((found, i) => hit(selection, found, () => opened?.({ rank: (page - 1) * pageSize + i + 1, id: found.id }))))
    : notice("No more results", "This page is past the last one."),
  pager(page, Math.min(lastPage, Math.ceil(results.total / pageSize))),
];

/** @type {(selection: Selection, found: Hit, opened: () => void) => Child} */
function hit(selection, found, opened) {
  /** @param {number} [at] */
  const opening = (at) => ({
    href: readerLink(selection, found.id, at), onClick: opened, onAuxClick: (/** @type {MouseEvent} */ { button }) => button === middleButton && opened(),
  });
  const passages = (found.snippets ?? []).slice(0, 2).map((segments) =>
    segments.map(({ text, match }) => (match ? h("mark", {}, text) : text.replace(ruling, " "))));
  const { offset = 0, first_match: first } = found;
  const place = found.page ? `Page ${format.count(found.page)}` : offset - (first ?? 0) > screenful && "Further on";
  return h("li", { key: found.id },
    h("h3", {}, h("a", opening(first), isolated(titleOf(found)))),
    quiet(joined(" · ", [
      found.time && h("time", { dateTime: found.time, title: format.minute(found.time) }, format.day(found.time)),
      path(found.id, selection),
    ])),
    passages.length > 0 && h("p", { class: "snippet", dir: "auto" },
      place && [h("a", { class: "passage", dir: "ltr", ...opening(offset) }, place), " "], joined(" … ", passages)),
    chips(found.keywords.slice(0, hitKeywords).map((keyword) =>
      ({ key: keyword.term, href: documentsLink(withKeyword(selection, keyword)), label: isolated(keyword.word) }))));
}
