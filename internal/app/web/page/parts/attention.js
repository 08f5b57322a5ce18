// What is wrong with the pipeline, and how far its work has come.
import * as format from "../core/format.js";
import { condition, monitor } from "../core/monitor.js";
import { link } from "../core/route.js";
import { h } from "../preact/preact.js";
import { bar, countLink, prose } from "./basics.js";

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

/** Is shown only for a load of some size, since its coming and going moves the page. */
export function progress() {
  const worthShowing = 20;
  const { done = 0, total = 0 } = monitor.status?.objects ?? {};
  return condition().kind === "working" && total - done >= worthShowing && h("div", { class: "card stack tight progress" },
    h("p", {}, `Loading: ${format.count(done)} of ${format.plural(total, "file")} read`), bar(done, total));
}

/** @type {(selection: Selection, counts: {skipped: number, failed: number}) => Tile[]} */
export const omissionTiles = (selection, { skipped, failed }) => [
  { label: "Skipped", figure: countLink(link("skipped", selection), skipped), remark: `${format.noun(skipped, "file")} left out` },
  { label: "Failed", figure: countLink(link("failures", selection), failed), remark: failed > 0 ? "see why" : "nothing is failing", alarming: failed > 0 },
];
