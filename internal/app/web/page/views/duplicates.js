// Groups of copies and near-copies.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { here, wholeNumber } from "../core/route.js";
import { asked, readerLink } from "../core/selection.js";
import { choices, isolated, notes, notice, pager, prose, quiet, when } from "../parts/basics.js";
import { heading } from "../parts/filters.js";
import { path, titleOf } from "../parts/paths.js";
import { h } from "../preact/preact.js";

/** @import { Copies, Duplicates } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const pageSize = 20;
const mostMembers = 100;
const thresholds = [["1", "The same words"], ["", "90% alike"], ["0.7", "70% alike"]];

/** @type {import("../parts/frame.js").View} */
export function duplicatesView(selection, parameters) {
  const threshold = parameters.get("threshold") ?? "";
  const found = need("duplicates", { ...asked(selection), threshold });
  const title = found.value ? `${format.plural(found.value.total, "group")} of duplicates` : "Duplicates";
  return {
    title,
    content: [
      heading(selection, title, choices("How alike", thresholds.map(([value, label]) =>
        ({ href: here({ threshold: value, page: "" }), label, chosen: value === threshold })))),
      when(found, (answer) => [groupList(selection, answer), notes(answer.notes)]),
    ],
  };
}

/** @type {(selection: Selection, answer: Duplicates) => Child} */
function groupList(selection, { groups, copies, documents, threshold }) {
  if (groups.length === 0) return notice("No duplicates", `None of ${format.plural(documents, "document")} has ${format.percent(threshold)} of its words in common with another.`);
  const page = wholeNumber("page", 1);
  return [
    quiet(`Keeping one of each group would leave out ${format.count(copies)} of ${format.plural(documents, "document")}.`),
    h("ol", { class: "card list copies" }, groups.slice((page - 1) * pageSize, page * pageSize).map((copy) => group(selection, copy))),
    pager(page, Math.ceil(groups.length / pageSize)),
  ];
}

/** @type {(selection: Selection, copies: Copies) => Child} */
function group(selection, { ids, size, similarity, title }) {
  const listed = ids.slice(0, mostMembers);
  return h("li", { key: ids[0] },
    h("div", { class: "row spread" },
      h("h3", {}, isolated(titleOf({ id: ids[0], title }))),
      quiet(`${format.plural(size, "document")}, ${similarity === 1 ? "the same words" : `${format.percent(similarity)} alike`}`)),
    h("ul", { class: "members" }, listed.map((id) => h("li", { key: id }, h("a", { href: readerLink(selection, id) }, path(id))))),
    size > listed.length && quiet(prose(`${format.count(size - listed.length)} more are listed by \`termflow duplicates --format csv\``)));
}
