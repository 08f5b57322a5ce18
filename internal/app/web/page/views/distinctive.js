// The words that set a selection apart from the rest of the corpus, or its parts from each other.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { here } from "../core/route.js";
import { asked, during, everything, isEverything, withValue } from "../core/selection.js";
import { bar, card, choices, isolated, notes, notice, quiet, when } from "../parts/basics.js";
import { nothingSelected } from "../parts/empty.js";
import { counted, dividingFields, documentCount, fieldName, heading, valueLabel } from "../parts/filters.js";
import { standoutChips, standoutTable } from "../parts/standouts.js";
import { h } from "../preact/preact.js";

/** @import { Contrast, Field, Group, Results } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const tableTerms = 25;
const groupTerms = 10;

/** @type {import("../parts/frame.js").View} */
export const distinctiveView = (selection, parameters) => ({
  title: "Distinctive words",
  content: [
    heading(selection, "Distinctive words"),
    when(counted(selection), (results) => (results.total > 0 ? comparison(selection, results, parameters.get("by")) : nothingSelected(selection, results))),
  ],
});

/** @type {(selection: Selection, results: Results, chosen: string | null) => Child} */
function comparison(selection, results, chosen) {
  // The whole corpus has no rest to be compared with.
  const fields = [...(isEverything(selection) ? [] : [""]), ...evenFirst(results).map(({ field }) => field), "time"];
  const by = chosen || fields[0];
  const contrast = need("distinctive", { ...asked(selection), by, limit: by ? groupTerms : tableTerms });
  return [
    choices("What to compare", fields.map((field) =>
      ({ href: here({ by: field }), label: field ? ["By ", isolated(fieldName(field))] : "Against the rest", chosen: field === by }))),
    when(contrast, (answer) => [by ? groupList(selection, by, answer) : againstTheRest(selection, answer), notes(answer.notes)]),
  ];
}

/**
 * Puts last a field whose commonest value has nearly all the documents, since that is compared with next to nothing.
 * @param {Results} results
 */
function evenFirst(results) {
  /** @param {Field} field */
  const isLopsided = ({ values }) => Number(values[0].count > 0.95 * results.total);
  return dividingFields(results).sort((a, b) => isLopsided(a) - isLopsided(b));
}

/** @type {(selection: Selection, contrast: Contrast) => Child} */
function againstTheRest(selection, { corpus, groups: [{ documents, terms }] }) {
  if (terms.length === 0) {
    return notice("Nothing stands out", documents === corpus ? "The selection holds the whole corpus; narrow it." : "No word is commoner in these documents than in the others.");
  }
  return card("What sets it apart",
    quiet("Words that are commoner in these ", documentCount(selection, documents), " than in the rest. The counts are of documents."),
    standoutTable({ selection, size: documents, label: "here" }, { selection: everything, size: corpus, label: "in all" }, terms,
      { label: "share of the selection", draw: (i) => bar(terms[i].documents, documents) }));
}

/** @type {(selection: Selection, by: string, contrast: Contrast) => Child} */
function groupList(selection, by, { groups }) {
  if (groups.length < 2) return notice("Nothing to compare", ["These documents do not differ by ", isolated(fieldName(by)), ". Search or filter to compare some of them with the rest."]);
  return h("ol", { class: "card list groups" }, groups.map((group) => groupRow(selection, by, group)));
}

/** @type {(selection: Selection, by: string, group: Group) => Child} */
function groupRow(selection, by, { group = "", since, until, documents, terms }) {
  const dated = since && until;
  const within = dated ? during(selection, since, until) : withValue(selection, by, group);
  return h("li", { key: group },
    h("div", {}, h("h3", {}, dated ? format.period(since, until) : valueLabel(by, group)), quiet(documentCount(within, documents))),
    terms.length > 0 ? standoutChips(within, terms) : quiet("Nothing stands out."));
}
