// Terms that stand out in some documents. Each leads to exactly those of them that have it.
import { documentsLink, withTerm } from "../core/selection.js";
import { h } from "../preact/preact.js";
import { chips, countLink, isolated } from "./basics.js";

/** @import { Standout } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

/**
 * Some documents, with the heading of their column.
 * @typedef {{selection: Selection, size: number, label: string}} Side
 */

/** @type {(group: Selection, terms: Standout[]) => Child} */
export const standoutChips = (group, terms) =>
  chips(terms.map((term) => ({ key: term.term, href: documentsLink(withTerm(group, term)), label: isolated(term.word), n: term.documents })));

/** @type {(group: Side, whole: Side, terms: Standout[], plot: {label: string, draw: (index: number) => Child}) => Child} */
export const standoutTable = (group, whole, terms, plot) =>
  h("table", { class: "standouts" },
    h("thead", {}, h("tr", {},
      h("th", {}, "word"), h("th", { class: "plot" }, plot.label), h("th", {}, group.label), h("th", {}, whole.label), h("th", { class: "wide-only" }, "× as common"))),
    h("tbody", {}, terms.map((term, index) => {
      const within = documentsLink(withTerm(group.selection, term));
      return h("tr", { key: term.term },
        h("th", { scope: "row" }, h("a", { href: within }, isolated(term.word))),
        h("td", { class: "plot" }, plot.draw(index)),
        h("td", {}, countLink(within, term.documents)),
        h("td", {}, countLink(documentsLink(withTerm(whole.selection, term)), term.corpus)),
        h("td", { class: "quiet wide-only" }, (term.documents / group.size / (term.corpus / whole.size)).toFixed(1)));
    })));
