// The files that gave no document: those that failed, and those that were skipped.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { monitor } from "../core/monitor.js";
import { wholeNumber } from "../core/route.js";
import { pager, prose, quiet, when } from "../parts/basics.js";
import { path } from "../parts/paths.js";
import { h } from "../preact/preact.js";

/** @import { Child } from "../preact/preact.js" */

const pageSize = 50;

const thisPage = () => ({ offset: (wholeNumber("page", 1) - 1) * pageSize, limit: pageSize });

/** @param {{id: string, reason: string, stage?: string, count?: number}[]} rows */
export const omissionList = (rows) =>
  h("ul", { class: "list compact omissions" }, rows.map(({ id, reason, stage, count = 1 }) =>
    h("li", { key: `${id} ${stage} ${reason}` },
      h("h3", {}, path(id), count > 1 && `: ${format.plural(count, "file")}`),
      h("p", {}, prose(reason), stage && h("span", { class: "quiet" }, ` (${stage})`)))));

/** @type {(total: number, rows: Parameters<typeof omissionList>[0]) => Child} */
function paged(total, rows) {
  const page = wholeNumber("page", 1);
  const pages = Math.ceil(total / pageSize);
  // A row that stands for many files makes the list shorter than its total.
  return [rows.length > 0 && h("div", { class: "card" }, omissionList(rows)), pager(page, rows.length < pageSize ? Math.min(page, pages) : pages)];
}

/** @type {(title: string, about: string, list: Child) => import("../parts/frame.js").Page} */
const listPage = (title, about, list) => ({ title, content: [h("div", {}, h("h1", {}, title), quiet(prose(about))), list] });

/** @type {import("../parts/frame.js").View} */
export function failuresView() {
  const answer = need("failures", thisPage());
  return listPage(answer.value ? `${format.count(answer.value.total)} failed` : "Failed",
    "each is tried again when its file changes, or by `termflow dead-letters retry`", when(answer, ({ total, failures }) => paged(total, failures)));
}

/** @type {import("../parts/frame.js").View} */
export function skippedView() {
  const answer = need("skipped", thisPage());
  // One row can stand for many files, so the status has the count.
  return listPage(monitor.status ? `${format.count(monitor.status.skipped)} skipped` : "Skipped",
    "these are not in the corpus, each for its reason", when(answer, ({ total, skipped }) => paged(total, skipped)));
}
