// What is wrong with the pipeline, and what it has left out.
import * as format from "../core/format.js";
import { monitor } from "../core/monitor.js";
import { link } from "../core/route.js";
import { h } from "../preact/preact.js";
import { countLink, prose } from "./basics.js";

/** @import { Selection } from "../core/selection.js" */
/** @import { Tile } from "./basics.js" */

/** Lists the problems that `termflow doctor` would, each with its fix. */
export function attention() {
  const { problems = [], trouble } = monitor.status ?? {};
  return (problems.length > 0 || Boolean(trouble)) && h("section", { class: "card attention" },
    h("h2", {}, "Needs attention"),
    h("ul", { class: "list" },
      trouble && h("li", {}, h("h3", {}, "Waiting out an outage"), h("p", {}, prose(trouble))),
      problems.map(({ problem, cause, fix }) => h("li", {}, h("h3", {}, prose(problem)), h("p", {}, prose(cause), " ", prose(fix))))));
}

/** @type {(selection: Selection, counts: {skipped: number, failed: number}) => Tile[]} */
export const omissionTiles = (selection, { skipped, failed }) => [
  { label: "Skipped", figure: countLink(link("skipped", selection), skipped), remark: `${format.noun(skipped, "file")} left out` },
  { label: "Failed", figure: countLink(link("failures", selection), failed), remark: failed > 0 ? "see why" : "nothing is failing", alarming: failed > 0 },
];
