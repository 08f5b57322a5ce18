// The whole lists of the files that failed, and of those that were skipped.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { monitor } from "../core/monitor.js";
import { current, go, here, wholeNumber } from "../core/route.js";
import { pager, prose, quiet, submitting, when } from "../parts/basics.js";
import { omissionList } from "../parts/omissions.js";
import { h } from "../preact/preact.js";

/** @import { Page, View } from "../parts/frame.js" */
/** @import { Omission } from "../parts/omissions.js" */
/** @import { Child } from "../preact/preact.js" */

const pageSize = 50;

const thisPage = () => ({ name: current().parameters.get("name") ?? "", offset: (wholeNumber("page", 1) - 1) * pageSize, limit: pageSize });

/** @type {(total: number, rows: Omission[]) => Child} */
function paged(total, rows) {
  const page = wholeNumber("page", 1);
  const pages = Math.ceil(total / pageSize);
  // A row that stands for many files makes the list shorter than its total.
  return [rows.length > 0 && h("div", { class: "card" }, omissionList(rows)), pager(page, rows.length < pageSize ? Math.min(page, pages) : pages)];
}

/** @type {(total: number | undefined, outcome: string, about: string, list: Child) => Page} */
function listPage(total, outcome, about, list) {
  const title = `${total === undefined ? "Files" : format.count(total)} ${outcome}`;
  const { name } = thisPage();
  const narrow = submitting((fields) => go(here({ name: fields.part.value.trim(), page: "" })));
  return {
    title,
    content: [
      h("div", { class: "row spread" },
        h("div", {}, h("h1", {}, title), quiet(prose(about))),
        h("form", { key: name, onSubmit: narrow },
          h("input", { name: "part", type: "search", defaultValue: name, "aria-label": "Part of a file's name", placeholder: "Part of a file's name" }))),
      list,
    ],
  };
}

/** @type {View} */
export function failuresView() {
  const answer = need("failures", thisPage());
  return listPage(answer.value?.total, "failed", "each is tried again when its file changes, or by `termflow dead-letters retry`",
    when(answer, ({ total, failures }) => paged(total, failures)));
}

/** @type {View} */
export function skippedView() {
  const answer = need("skipped", thisPage());
  // The list counts its rows, of which one can stand for many files.
  return listPage(thisPage().name ? answer.value?.total : monitor.status?.skipped, "skipped", "these are not in the corpus, each for its reason",
    when(answer, ({ total, skipped }) => paged(total, skipped)));
}
