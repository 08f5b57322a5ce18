// Files that gave no document, each with its reason.
import * as format from "../core/format.js";
import { want } from "../core/live.js";
import { monitor } from "../core/monitor.js";
import { link } from "../core/route.js";
import { h } from "../preact/preact.js";
import { card, countLink, prose, quiet } from "./basics.js";
import { path } from "./paths.js";

/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */
/** @import { Tile } from "./basics.js" */

/** @typedef {{id: string, reason: string, stage?: string, count?: number}} Omission */

/** @param {Omission[]} rows */
export const omissionList = (rows) =>
  h("ul", { class: "list compact omissions" }, rows.map(({ id, reason, stage, count = 1 }) =>
    h("li", { key: `${id} ${stage} ${reason}` },
      h("h3", {}, path(id), count > 1 && `: ${format.plural(count, "file")}`),
      h("p", {}, prose(reason), stage && h("span", { class: "quiet" }, ` (${stage})`)))));

/** @type {(selection: Selection, counts: {skipped: number, failed: number}) => Tile[]} */
export const omissionTiles = (selection, { skipped, failed }) => [
  { label: "Skipped", figure: countLink(link("skipped", selection), skipped), remark: `${format.noun(skipped, "file")} left out` },
  { label: "Failed", figure: countLink(link("failures", selection), failed), remark: failed > 0 ? "see why" : "nothing is failing", alarming: failed > 0 },
];

/**
 * Whoever searches for a file by its name should learn that it is not in the corpus, and why.
 * @type {(selection: Selection) => Child}
 */
export function omittedNamesakes(selection) {
  const [shortestName, limit] = [3, 3];
  const name = selection.q.replace(/^"|"$/g, "");
  const { failed = 0, skipped = 0 } = name.length >= shortestName ? monitor.status ?? {} : {};
  const failures = failed > 0 ? want("failures", { name, limit }).value : undefined;
  const skips = skipped > 0 ? want("skipped", { name, limit }).value : undefined;
  const rows = [...(failures?.failures ?? []), ...(skips?.skipped ?? [])];
  /** @type {(view: string, total?: number) => Child} */
  const more = (view, total = 0) => total > limit && quiet("See all ", countLink(link(view, { name, ...selection }), total), view === "skipped" ? " skipped" : " failed");
  return rows.length > 0 && card("Files of this name that are not in the corpus", omissionList(rows), more("failures", failures?.total), more("skipped", skips?.total));
}
