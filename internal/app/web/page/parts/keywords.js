// A document's or a text's keywords, and how they were scored.
import * as format from "../core/format.js";
import { termLink } from "../core/selection.js";
import { h } from "../preact/preact.js";
import { card, fold, isolated, quiet, share } from "./basics.js";

/** @import { ExplainedKeyword, Explanation } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

/** @type {(selection: Selection, keywords: ExplainedKeyword[], ifUnheld?: string) => Child} */
const ranked = (selection, keywords, ifUnheld) =>
  h("ol", { class: "tally keywords" }, keywords.map((keyword) => {
    const style = share(keyword.score, keywords[0].score);
    const word = h("span", {}, isolated(keyword.word));
    return h("li", { key: keyword.term }, keyword.df > 0
      ? h("a", { href: termLink(selection, keyword), style }, word)
      : h("span", { style }, word, ifUnheld && h("small", {}, ifUnheld)));
  }));

/**
 * Works the formula through for the best keyword.
 * @param {Explanation} explanation
 */
function inPlainWords({ keywords: [best], n, formula }) {
  const holders = best.df > 0 ? `${format.count(best.df)} of ${format.plural(n, "document")} ${format.noun(best.df, "has", "have")} it` : "no document has it";
  return [
    h("p", {}, "A word scores high if it is frequent here and rare in the corpus."),
    h("p", {}, "“", isolated(best.word), `” occurs ${best.count === 1 ? "once" : `${format.count(best.count)} times`} here, which gives a frequency (tf) of ${best.tf.toFixed(3)}. `,
      `In the corpus ${holders}, which gives a rarity (idf) of ${best.idf.toFixed(3)}. `,
      formula.norm === "l2" ? `Their product, divided by the length of all the scores (${best.norm.toFixed(3)}), is its score: ` : "Their product is its score: ",
      `${best.score.toFixed(3)}.`),
  ];
}

/** @type {(keywords: ExplainedKeyword[], factor: string) => Child} */
const figures = (keywords, factor) =>
  h("table", { class: "figures" },
    h("thead", {}, h("tr", {}, ["", "count", factor, "df", "idf", "score"].map((name) => h("th", {}, name)))),
    h("tbody", {}, keywords.map(({ term, word, count, tf, df, idf, score }) =>
      h("tr", { key: term }, h("th", { scope: "row" }, isolated(word)),
        [format.count(count), tf.toFixed(2), format.count(df), idf.toFixed(2), score.toFixed(3)].map((figure) => h("td", {}, figure))))));

/** @type {(selection: Selection, explanation: Explanation) => Child} */
export function keywordCard(selection, explanation) {
  const { keywords, phrases = [], working, phrase_working: phraseWorking } = explanation;
  if (keywords.length === 0) return card("Keywords", quiet("There are none: the text is empty, or only stop words, numbers and symbols."));
  return h("section", { class: "card" },
    h("div", { class: phrases.length > 0 ? "pair" : "" },
      h("div", {}, h("h2", {}, "Keywords"), ranked(selection, keywords, "in no document")),
      // A phrase's df counts only the documents in which it is a likely key phrase, so others may still have it.
      phrases.length > 0 && h("div", {}, h("h2", {}, "Key phrases"), ranked(selection, phrases))),
    fold("formula", "Why these?",
      h("div", { class: "stack tight formula" },
        inPlainWords(explanation),
        figures(keywords, "tf"),
        quiet(`${working}. N is the number of documents, and df the number that have the word in any form.`),
        phrases.length > 0 && [h("h3", {}, "Key phrases"), figures(phrases, phraseWorking ? "weight" : "tf"), phraseWorking && quiet(`${phraseWorking}.`)])));
}
