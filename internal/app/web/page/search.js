// The search view, which without a query browses the corpus.
import { ask } from "./api.js";
import { h, share } from "./dom.js";
import * as format from "./format.js";
import { card, chips, empty, hit, quiet } from "./parts.js";
import { link } from "./route.js";

/** @import { Answers, Hit } from "./api.js" */
/** @typedef {{q: string, language: string, type: string, source: string, keyword: string[], metadata: string[]}} Query */

const pageSize = 10;
const lastPage = 1000; // the API pages through 10,000 results
const facetCount = 15;
const ruling = /[+|]?([-=~_*#])\1{3,}[+|]?/g; // the lines of a plain-text table or heading

/**
 * The word for each term that a facet has shown, since a filter holds only the term.
 * @type {Map<string, string>}
 */
const spellings = new Map();

/**
 * @param {URLSearchParams} parameters
 * @returns {Query}
 */
export const readQuery = (parameters) => ({
  q: parameters.get("q") ?? "",
  language: parameters.get("language") ?? "",
  type: parameters.get("type") ?? "",
  source: parameters.get("source") ?? "",
  keyword: parameters.getAll("keyword"),
  metadata: parameters.getAll("metadata"),
});

/** @type {import("./route.js").View} */
export async function searchView(parameters, signal) {
  const query = readQuery(parameters);
  const page = Math.max(1, Math.trunc(Number(parameters.get("page"))) || 1);
  const facets = `${facetCount + query.keyword.length},language`;
  const results = await ask("search", { ...query, match: "best", offset: (page - 1) * pageSize, limit: pageSize, facets }, signal);
  for (const { term, word } of results.facets ?? []) spellings.set(term, word);
  const filters = chosenFilters(query);
  const narrowed = query.q !== "" || filters.length > 0;
  const found = format.plural(results.total, "document");
  const heading = h("div", { class: "stack tight" },
    h("div", { class: "row" }, h("h1", {}, query.q ? `${found} for “${brief(query.q)}”` : found), filters),
    advice(query, results));
  const title = brief(query.q) || "Documents";
  if (results.total === 0 && narrowed) {
    return { title, content: [heading, empty("Nothing matches", "Try other words, or do without quotes and filters, which must all match.")] };
  }
  if (results.total === 0) {
    return { title, content: [empty("No documents yet", "They appear here as they are loaded. Load a folder with `termflow run FOLDER`.")] };
  }
  const hits = results.hits.length > 0
    ? h("ol", { class: "card hits" }, results.hits.map(result))
    : empty("No more results", "This page is past the last one.");
  return {
    title,
    content: [
      heading,
      h("div", { class: "columns" },
        h("div", { class: "stack" }, hits, pager(query, page, results.total)),
        h("aside", { class: "stack", "aria-label": "Filters" },
          keywordFacets(query, results),
          languageFacets(query, results))),
    ],
  };
}

/**
 * Shortens a query that is a whole paragraph.
 * @param {string} text
 */
const brief = (text) => text.replace(/^(.{80}).{2,}$/su, "$1…");

/**
 * @param {Query} query
 * @param {Answers["search"]} results
 */
const advice = (query, { suggestion, notes = [] }) => [
  suggestion && h("p", { class: "suggestion" }, "Did you mean ", h("a", { href: link("search", { ...query, q: suggestion }) }, brief(suggestion)), "?"),
  ...notes.map((note) => quiet(note)),
];

/** @param {Hit} found */
function result(found) {
  const passages = (found.snippets ?? []).slice(0, 2).flatMap((segments, i) => [
    i > 0 && " … ",
    ...segments.map(({ text, match }) => (match ? h("mark", {}, text) : text.replace(ruling, " "))),
  ]);
  const place = [found.page && `page ${format.count(found.page)}`, found.time && format.day(found.time)].filter(Boolean).join(" · ");
  return hit(found, place && h("span", { class: "gauge" }, place), passages.length > 0 && h("p", { class: "snippet", dir: "auto" }, passages), chips(found.keywords.slice(0, 7)));
}

/** @param {Query} query */
function chosenFilters(query) {
  /**
   * @param {string} label
   * @param {Partial<Query>} without
   */
  const chosen = (label, without) =>
    h("a", { class: "chip chosen", href: link("search", { ...query, ...without }), "aria-label": `Remove the filter ${label}` }, `${label} ×`);
  return [
    ...query.keyword.map((term) => chosen(spellings.get(term) ?? term, { keyword: query.keyword.filter((other) => other !== term) })),
    ...query.metadata.map((pair) => chosen(pair, { metadata: query.metadata.filter((other) => other !== pair) })),
    ...(query.language ? [chosen(format.language(query.language), { language: "" })] : []),
    ...(query.type ? [chosen(query.type.toUpperCase(), { type: "" })] : []),
    ...(query.source ? [chosen(format.place(query.source), { source: "" })] : []),
  ];
}

/** @param {{label: string, count: number, query: Query}[]} choices best first */
const facetList = (choices) =>
  h("ul", { class: "facets" }, choices.map(({ label, count, query }) =>
    h("li", {}, share(
      h("a", { href: link("search", query) }, h("span", {}, label), h("span", { class: "quiet" }, format.count(count))),
      count, choices[0].count))));

/**
 * @param {Query} query
 * @param {Answers["search"]} results
 */
function keywordFacets(query, { facets = [] }) {
  const choices = facets
    .filter(({ term }) => !query.keyword.includes(term))
    .map(({ term, word, count }) => ({ label: word, count, query: { ...query, keyword: [...query.keyword, term] } }));
  return choices.length > 0 && card("Narrow by keyword", facetList(choices));
}

/**
 * @param {Query} query
 * @param {Answers["search"]} results
 */
function languageFacets(query, { fields = [] }) {
  const choices = fields
    .flatMap(({ values }) => values.slice(0, 8))
    .map(({ value, count }) => ({ label: format.language(value), count, query: { ...query, language: value } }));
  return choices.length > 1 && card("Narrow by language", facetList(choices));
}

/**
 * @param {Query} query
 * @param {number} page
 * @param {number} total
 */
function pager(query, page, total) {
  const pages = Math.min(lastPage, Math.ceil(total / pageSize));
  /**
   * @param {number} to
   * @param {string} label
   */
  const turn = (to, label) => (to >= 1 && to <= pages ? h("a", { class: "button", href: link("search", { ...query, page: to }) }, label) : h("span", {}));
  return (pages > 1 || page > 1) && h("nav", { class: "row spread", "aria-label": "Pages" },
    turn(Math.min(page - 1, pages), "← Previous"), quiet(`Page ${format.count(page)} of ${format.count(pages)}`), turn(page + 1, "Next →"));
}
