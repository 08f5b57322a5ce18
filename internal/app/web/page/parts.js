// The pieces that several views draw.
import { h, share } from "./dom.js";
import * as format from "./format.js";
import { link } from "./route.js";

/** @import { Answers, ExplainedKeyword, Header, Keyword } from "./api.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), ...children);

/** @param {...(Child | Child[])} children */
export const quiet = (...children) => h("p", { class: "quiet" }, ...children);

/**
 * @param {string} title
 * @param {string} message
 */
export const empty = (title, message) => h("div", { class: "card notice" }, h("h3", {}, title), h("p", {}, prose(message)));

/**
 * Makes a sentence of one of the server's messages, with its `commands` as code.
 * @param {string} message
 * @returns {Child[]}
 */
export function prose(message) {
  const sentence = message.charAt(0).toUpperCase() + message.slice(1) + (message.endsWith(".") ? "" : ".");
  return sentence.split(/`(termflow [^`]*)`/).map((piece, i) => (i % 2 ? h("code", {}, piece) : piece));
}

/** @param {[label: string, figure: string, remark?: string][]} figures */
export const tiles = (figures) =>
  h("dl", { class: "tiles" }, figures.map(([label, figure, remark]) =>
    h("div", { class: "card" }, h("dt", {}, label), h("dd", { class: "figure" }, figure), remark && h("dd", { class: "quiet" }, remark))));

/**
 * @param {number} value
 * @param {number} largest
 */
export const bar = (value, largest) => share(h("span", { class: "bar", "aria-hidden": "true" }), value, largest);

/**
 * @param {string} label
 * @param {number} value
 * @param {number} largest
 */
export const gauge = (label, value, largest) => h("span", { class: "gauge" }, bar(value, largest), label);

/** @param {{term: string, word: string}} keyword */
export const termLink = (keyword) => link("term", { term: keyword.term, label: keyword.word });

/** @param {Keyword[]} keywords */
export const chips = (keywords) =>
  h("div", { class: "chips" }, keywords.map((keyword) => h("a", { class: "chip", href: termLink(keyword) }, keyword.word)));

/**
 * One document of a list.
 * @param {Header} header
 * @param {Child} beside
 * @param {...Child} below
 */
export const hit = (header, beside, ...below) =>
  h("li", {},
    h("div", { class: "hit-head" },
      h("h3", { dir: "auto" }, h("a", { href: link("document", { id: header.id }) }, header.title || format.place(header.id))),
      beside),
    quiet(format.place(header.id)),
    below);

/**
 * A bar chart of keywords, with the working of each score beside its bar.
 * @param {ExplainedKeyword[]} keywords
 * @param {string} factor what the score has beside the idf
 */
function keywordChart(keywords, factor = "tf") {
  const detail = { class: "detail" };
  const extra = { class: "detail wide-only" };
  return h("table", { class: "keywords" },
    h("thead", {}, h("tr", {},
      h("th", {}, "keyword"), h("td", {}), h("th", {}, "score"),
      h("th", extra, "count"), h("th", extra, factor), h("th", detail, "df"), h("th", extra, "idf"))),
    h("tbody", {}, keywords.map((keyword) =>
      h("tr", {},
        h("th", { scope: "row" }, h("a", { href: termLink(keyword), title: keyword.word }, keyword.word)),
        h("td", { class: "plot" }, bar(keyword.score, keywords[0].score)),
        h("td", {}, keyword.score.toFixed(3)),
        h("td", extra, format.count(keyword.count)),
        h("td", extra, keyword.tf.toFixed(3)),
        h("td", detail, format.count(keyword.df)),
        h("td", extra, keyword.idf.toFixed(3))))));
}

/** @param {Answers["keywords"]} answer */
export function keywordCards({ keywords, phrases, formula, working, phrase_working: phraseWorking, n }) {
  if (keywords.length === 0) return [card("Keywords", quiet("There are none: the text is empty, or only stop words, numbers and symbols."))];
  const norm = formula.norm === "l2" ? ` The norm is ${keywords[0].norm.toFixed(3)}.` : "";
  const legend = `${working}.${norm} N is ${format.plural(n, "document")}, of which df hold the term.`;
  const phraseCard = phrases && card("Key phrases", keywordChart(phrases, phraseWorking ? "weight" : "tf"), phraseWorking && quiet(`${phraseWorking}.`));
  return [card("Keywords", keywordChart(keywords), quiet(legend)), phraseCard];
}
