// Shows a selection, and the ways to narrow and to widen it.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { current, link } from "../core/route.js";
import { anyTime, asked, day, documentsLink, everything, isDated, isEverything, isExact, isMidnight, readSelection, withKeyword, withValue, wordOf } from "../core/selection.js";
import { h } from "../preact/preact.js";
import { card, countLink, isolated, tally } from "./basics.js";
import { path } from "./paths.js";

/** @import { Field, Results } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const shownKeywords = 20;
const fewValues = 8;
const fewDocuments = 100;

/**
 * Counts a selection's documents, in all and by every field.
 * @param {Selection} selection
 */
export const counted = (selection) =>
  need("search", { ...asked(selection), limit: 1, facets: `${shownKeywords + selection.keyword.length},folder,type,language,metadata.*` });

/**
 * Counts a selection's documents and no more, for a link to it.
 * @type {(selection: Selection, ask?: typeof need) => number | undefined}
 */
export const sizeOf = (selection, ask = need) => ask("search", { ...asked(selection), limit: 1 }).value?.total;

/** @param {string} field */
export const fieldName = (field) => field.replace(/^metadata\./, "");

/** @type {(field: string, value: string) => Child} */
export function valueLabel(field, value) {
  if (field === "folder") return path(value);
  if (field === "type") return value.toUpperCase();
  return field === "language" ? format.language(value) : isolated(value);
}

/**
 * Gives the fields whose values divide the documents. One with another value in each, such as a serial number, divides nothing.
 * @param {Results} results
 */
export const dividingFields = ({ fields = [], total }) =>
  fields.filter(({ field, values }) =>
    values.some(({ count }) => count < total) && (!field.startsWith("metadata.") || values[0].count > 1 || (values.length <= fewValues && total <= fewDocuments)));

/** @type {(selection: Selection, field: Field) => Child} */
export const fieldCard = (selection, { field, values }) =>
  h("section", { key: field, class: "card" },
    h("h2", {}, isolated(fieldName(field))),
    tally(field, values.map(({ value, count }) =>
      ({ key: value, href: documentsLink(withValue(selection, field, value)), label: valueLabel(field, value), n: count }))));

/** @type {(selection: Selection, results: Results) => Child} */
export function facetCards(selection, results) {
  const keywords = (results.facets ?? [])
    .filter(({ count }) => count < results.total)
    .map((facet) => ({ key: facet.term, href: documentsLink(withKeyword(selection, facet)), label: isolated(facet.word), n: facet.count }));
  return [
    keywords.length > 0 && card("keyword", tally("keyword", keywords)),
    dividingFields(results).map((field) => fieldCard(selection, field)),
  ];
}

/**
 * Says a selection's dates. Those typed into the URL, such as 30d, are shown as they are.
 * @param {Selection} selection
 */
function datesLabel({ since, until, through }) {
  const end = isExact(through) && isMidnight(through) ? new Date(Date.parse(through) + day).toISOString() : until;
  if (isExact(since) && isExact(end) && Date.parse(since) < Date.parse(end)) return format.period(since, end);
  /** @param {string} time */
  const written = (time) => (isExact(time) ? (isMidnight(time) ? format.day : format.minute)(time) : time);
  return [since && `from ${written(since)}`, through && `through ${written(through)}`, until && `before ${written(until)}`].filter(Boolean).join(" ");
}

/**
 * A theme is some of the documents among which it was found, even after the search for those has been removed.
 * @param {string} filter its words, and after a "?" that selection
 */
function themeLabel(filter) {
  const [words, ...query] = filter.split("?");
  const among = readSelection(new URLSearchParams(query.join("?")));
  const origin = among.q ? ["in “", isolated(format.brief(among.q)), "”"] : "in a selection";
  return [isolated(words || "none of the others"), !isEverything(among) && [" ", h("small", {}, origin)]];
}

/**
 * Lists each part of a selection, with the selection that is left without it.
 * @type {(selection: Selection) => {kind: string, label: Child, without: Selection}[]}
 */
export function partsOf(selection) {
  /** @type {(kind: string, label: Child, change: Partial<Selection>) => {kind: string, label: Child, without: Selection}} */
  const part = (kind, label, change) => ({ kind, label, without: { ...selection, ...change } });
  /** @type {(list: "source" | "metadata" | "keyword" | "term", describe: (value: string) => [string, Child]) => ReturnType<typeof part>[]} */
  const each = (list, describe) =>
    selection[list].map((value) => part(...describe(value), { [list]: selection[list].filter((other) => other !== value) }));
  const { q, match, theme, type, language } = selection;
  return [
    q && part(match === "all" ? "every word of" : "search", isolated(format.brief(q)), { q: "", match: "" }),
    theme && part("theme", themeLabel(theme), { theme: "" }),
    ...each("source", (source) => ["in", path(source)]),
    type && part("type", valueLabel("type", type), { type: "" }),
    language && part("language", valueLabel("language", language), { language: "" }),
    ...each("metadata", (pair) => [pair.split("=")[0], isolated(pair.slice(pair.indexOf("=") + 1))]),
    ...each("keyword", (keyword) => ["keyword", isolated(wordOf(keyword))]),
    ...each("term", (term) => ["has the word", isolated(wordOf(term))]),
    isDated(selection) && part("dated", datesLabel(selection), anyTime),
  ].flatMap((found) => found || []);
}

/**
 * A view's heading, above the parts of the selection that it is about.
 * @type {(selection: Selection, title: Child, ...beside: Child[]) => Child}
 */
export function heading(selection, title, ...beside) {
  const { view, parameters } = current();
  /** @param {Selection} wider */
  const widen = (wider) => link(view, { ...wider, by: parameters.get("by") });
  const parts = partsOf(selection);
  return h("div", { class: "stack tight" },
    h("div", { class: "row spread" }, h("h1", {}, title), beside),
    parts.length > 0 && h("nav", { class: "row selection", "aria-label": "Selection" },
      parts.map(({ kind, label, without }) =>
        h("a", { class: "chosen", href: widen(without), title: "Remove" }, h("span", {}, h("small", {}, isolated(kind)), " ", label), h("span", { "aria-label": "Remove" }, "×"))),
      parts.length > 1 && h("a", { class: "quiet", href: widen(everything) }, "Clear all")));
}

/**
 * The link from a view of a selection to its documents.
 * @type {(selection: Selection, n: number) => Child}
 */
export const documentCount = (selection, n) => countLink(documentsLink(selection), n, "document");
