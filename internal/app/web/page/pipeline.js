// A live picture of the chain.
import { h, share } from "./dom.js";
import * as format from "./format.js";
import { condition, measure, rates, remembered } from "./monitor.js";
import { card, prose, quiet, tiles } from "./parts.js";
import { link } from "./route.js";

/** @import { Stage } from "./api.js" */
/** @import { Status } from "./monitor.js" */

// Any other stage is optional, and is drawn once it has had work.
const jobs = new Map([
  ["loader", "Reads objects and extracts their text"],
  ["tokenizer", "Counts the terms of each document"],
  ["tfidf", "Keeps frequencies and scores exact"],
  ["indexer", "Writes text and keywords to the index"],
]);

/** @type {import("./route.js").View} */
export async function pipelineView(_parameters, signal) {
  const status = await measure(signal);
  const { kind, label } = condition(status);
  return {
    title: "Pipeline",
    content: [
      h("div", { class: "row spread" }, h("h1", {}, "Pipeline"), h("p", { class: "row" }, h("span", { class: `dot ${kind}` }), label)),
      status.trouble && h("p", { class: "card bad" }, prose(status.trouble)),
      h("ol", { class: "chain" }, status.stages.filter((stage) => jobs.has(stage.name) || stage.done + stage.lag > 0).map(stageCard)),
      tiles([
        ["Documents", format.count(status.documents), `from ${format.bytes(status.bytes)}`],
        ["Vocabulary", format.count(status.vocabulary), "distinct terms"],
        ["Offloaded", format.bytes(status.offloaded_bytes), `in ${format.plural(status.offloaded, "large document")}`],
        ["Skipped", format.count(status.skipped), "objects"],
        ["Failed", format.count(status.failed), status.failed ? "see the reasons below" : "objects"],
      ]),
      h("div", { class: "columns halves" }, card("Failures", failures(status)), settings(status)),
    ],
  };
}

/** @param {Stage} stage */
function stageCard(stage) {
  const lag = stage.lag + stage.unaccounted;
  const recent = [...Array(remembered).fill(0), ...rates(stage.name)].slice(-remembered);
  const largest = Math.max(...recent);
  /**
   * @param {string} label
   * @param {string} value
   */
  const figure = (label, value) => h("div", {}, h("dt", {}, label), h("dd", {}, value));
  return h("li", { class: lag > 0 ? "card behind" : "card" },
    h("h3", { class: "row" }, h("span", { class: lag > 0 ? "dot working" : "dot settled" }), stage.name),
    quiet(jobs.get(stage.name) ?? "Routes a topic's records to the loader"),
    h("div", { class: "columns-chart", title: "Throughput over the last minute", "aria-hidden": "true" },
      recent.map((rate) => share(h("span", {}), rate, largest))),
    h("dl", {},
      figure("Throughput", `${format.count(Math.ceil(recent[remembered - 1]))} / s`),
      figure("Lag", format.count(lag)),
      figure("Records done", format.count(stage.done))));
}

/** @param {Status} status */
function failures({ failures: listed, failed }) {
  if (failed === 0) return [quiet("Nothing is failing.")];
  return [
    h("ul", { class: "hits compact failures" }, listed.map(({ id, stage, reason }) =>
      h("li", {}, h("h3", {}, format.place(id)), h("p", {}, h("span", { class: "bad" }, `${stage}: `), reason)))),
    failed > listed.length && quiet(prose(`${format.count(failed - listed.length)} more are listed by \`termflow status\``)),
  ];
}

/** @param {Status} status */
function settings(status) {
  const rebuild = status.rebuilding ? `, rebuilding into epoch ${status.rebuilding}` : "";
  return h("div", { class: "stack" },
    status.sources.length > 0 && card("Sources", status.sources.map((source) =>
      h("p", {}, h("a", { href: link("search", { source }) }, format.place(source))))),
    card("Settings",
      h("p", {}, `${status.pipeline}: ${format.plural(status.partitions, "partition")}, epoch ${status.epoch}${rebuild}`),
      h("p", { class: "row quiet" }, status.analysis.map((setting) => h("code", {}, setting)))));
}
