// The query and the filters. They travel in the URL of every view, under the API's names.
import { link } from "./route.js";

/** @import { Word } from "./answers.js" */

/**
 * @typedef {object} Selection
 * @property {string} q
 * @property {string} match empty for the best documents, or "all" for those with every word
 * @property {string[]} source
 * @property {string} type
 * @property {string} language
 * @property {string[]} metadata
 * @property {string[]} keyword each as `spelt` writes it
 * @property {string[]} term the same
 * @property {string} theme
 * @property {string} since
 * @property {string} until
 * @property {string} through
 * @property {string} sort selects nothing, but should outlast a change of filters as they do
 * @property {string} unlogged the same; it keeps a query that was followed from the Searches view out of the search log
 */

export const day = 24 * 3600e3;
export const anyTime = { since: "", until: "", through: "" };

/** @type {(parameters: URLSearchParams) => Selection} */
export function readSelection(parameters) {
  /** @param {string} name */
  const one = (name) => parameters.get(name)?.trim() ?? "";
  /** @param {string} name */
  const many = (name) => parameters.getAll(name).filter(Boolean);
  return {
    q: one("q"), match: one("match"), source: many("source"), type: one("type"), language: one("language"), metadata: many("metadata"),
    keyword: many("keyword"), term: many("term"), theme: one("theme"), since: one("since"), until: one("until"), through: one("through"),
    sort: one("sort"), unlogged: one("unlogged"),
  };
}

export const everything = readSelection(new URLSearchParams());

/** @param {Selection} selection */
export const isEverything = (selection) => Object.values({ ...selection, match: "", sort: "", unlogged: "" }).every((value) => value.length === 0);

/** @param {Selection} selection */
export const isDated = ({ since, until, through }) => Boolean(since || until || through);

/**
 * A filter needs the stem to be exact, and people need the word, so the URL has both: companies|compani.
 * @param {Word} _
 */
const spelt = ({ word, term }) => (word === term ? term : `${word}|${term}`);

/** @param {string} filter */
export const wordOf = (filter) => filter.split("|")[0];

/** @param {string} filter */
export const termOf = (filter) => filter.slice(filter.indexOf("|") + 1);

/**
 * Gives the parameters that the API takes.
 * @param {Selection} selection
 */
export const asked = (selection) => ({
  ...selection, sort: "", unlogged: "", match: selection.q && (selection.match || "best"),
  keyword: selection.keyword.map(termOf), term: selection.term.map(termOf),
});

/**
 * Gives the filters' words as a query, to have them marked in a text.
 * @param {Selection} selection
 */
export const filterWords = ({ keyword, term }) => [...keyword, ...term].map(wordOf).map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ");

/** @type {(selection: Selection, list: "metadata" | "keyword" | "term", value: string) => Selection} */
const adding = (selection, list, value) => ({ ...selection, [list]: [...new Set([...selection[list], value])] });

/** @type {(selection: Selection, keyword: Word) => Selection} */
export const withKeyword = (selection, keyword) => adding(selection, "keyword", spelt(keyword));

/** @type {(selection: Selection, term: Word) => Selection} */
export const withTerm = (selection, term) => adding(selection, "term", spelt(term));

/**
 * Narrows to one value of a field, named as the API's facets name it.
 * @type {(selection: Selection, field: string, value: string) => Selection}
 */
export function withValue(selection, field, value) {
  if (field === "folder") return { ...selection, source: [value] };
  if (field === "type" || field === "language") return { ...selection, [field]: value };
  return adding(selection, "metadata", `${field.replace(/^metadata\./, "")}=${value}`);
}

/** @param {string} time */
export const isMidnight = (time) => Date.parse(time) % day === 0;

/**
 * Tells a date or a time as the page writes them from whatever else a URL may hold, such as 30d, which only the server reads.
 * @param {string} time
 */
export const isExact = (time) => /^\d{4}-\d\d-\d\d($|T.*Z$)/.test(time) && new Date(time).toJSON()?.startsWith(dateOf(time));

/** @param {string} time */
export const dateOf = (time) => time.slice(0, 10);

/**
 * Gives the last day before the end of a period.
 * @param {string} until
 */
export const lastDay = (until) => dateOf(new Date(Date.parse(until) - 1).toISOString());

/**
 * Replaces the dates. Whole days are written as people count them, by the first and the last.
 * @type {(selection: Selection, since: string, until: string) => Selection}
 */
export const during = (selection, since, until) => ({
  ...selection, ...anyTime, ...(isMidnight(since) && isMidnight(until) ? { since: dateOf(since), through: lastDay(until) } : { since, until }),
});

/** @param {Selection} selection */
export const documentsLink = (selection) => link("search", selection);

/** @type {(selection: Selection, id: string, at?: number) => string} */
export const readerLink = (selection, id, at) => link("document", { id, at, ...selection });

/** @type {(selection: Selection, term: Word) => string} */
export const termLink = (selection, term) => link("term", { stem: spelt(term), ...selection });
