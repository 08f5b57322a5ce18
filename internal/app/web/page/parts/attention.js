// What is wrong with the pipeline.
import { monitor } from "../core/monitor.js";
import { h } from "../preact/preact.js";
import { prose } from "./basics.js";

/** Lists the problems that `termflow doctor` would, each with its fix. */
export function attention() {
  const { problems = [], trouble } = monitor.status ?? {};
  return (problems.length > 0 || Boolean(trouble)) && h("section", { class: "card attention" },
    h("h2", {}, "Needs attention"),
    h("ul", { class: "list" },
      trouble && h("li", {}, h("h3", {}, "Waiting out an outage"), h("p", {}, prose(trouble))),
      problems.map(({ problem, cause, fix }) => h("li", {}, h("h3", {}, prose(problem)), h("p", {}, prose(cause), " ", prose(fix))))));
}
