// Says why a selection has no documents, and offers the nearest ones that have.
import { want } from "../core/live.js";
import { condition } from "../core/monitor.js";
import { current, link } from "../core/route.js";
import { documentsLink, isEverything } from "../core/selection.js";
import { h } from "../preact/preact.js";
import { count, isolated, notes, notice, prose } from "./basics.js";
import { partsOf, sizeOf } from "./filters.js";

/** @import { Results } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

/** @type {(selection: Selection, results: Results) => Child} */
export function nothingSelected(selection, results) {
  if (isEverything(selection)) {
    return notice("No documents yet", prose(condition().kind === "working" ? "they appear here as they are loaded" : "load a folder with `termflow run FOLDER`"));
  }
  const wider = partsOf(selection).map(({ kind, label, without }) => {
    const total = sizeOf(without, want) ?? 0;
    return total > 0 && h("li", {}, h("a", { href: documentsLink(without) }, count(total), " without “", isolated(kind), " ", label, "”"));
  });
  const anyWord = selection.match === "all" && h("li", {}, h("a", { href: link(current().view, { ...selection, match: "" }) }, "Do with some of the words"));
  return notice("Nothing matches", "Try other words, or do without quotes and filters, which must all match.", notes(results.notes), h("ul", {}, anyWord, wider));
}
