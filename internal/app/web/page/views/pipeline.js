// A live picture of the chain.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { chain, condition, joiner, monitor, rates, remembered } from "../core/monitor.js";
import { link } from "../core/route.js";
import { documentsLink, everything, withValue } from "../core/selection.js";
import { attention } from "../parts/attention.js";
import { bar, card, countLink, prose, quiet, spark, tiles, when } from "../parts/basics.js";
import { omissionList, omissionTiles } from "../parts/omissions.js";
import { path } from "../parts/paths.js";
import { h } from "../preact/preact.js";

/** @import { Stage, Status } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

// Any other stage is optional, and is drawn once it has had work.
const jobs = new Map([
  ["loader", "Reads files and extracts their text"],
  ["tokenizer", "Counts the terms of each document"],
  ["tfidf", "Keeps frequencies and scores exact"],
  ["indexer", "Writes text and keywords to the index"],
  ["joiner", "Joins searches with the hits that were opened"],
]);
const previewed = 4;

/** @type {import("../parts/frame.js").View} */
export function pipelineView(selection) {
  const { kind, label } = condition();
  return {
    title: "Pipeline",
    content: [
      h("div", { class: "row spread" }, h("h1", {}, "Pipeline"), h("p", { class: "row condition" }, h("span", { class: `dot ${kind}` }), label)),
      when({ value: monitor.status, problem: monitor.problem }, (status) => [
        attention(),
        status.idle && quiet(prose("no command is running on this data folder, so new and changed files wait for the next `termflow scan` or `termflow run --watch`")),
        figures(selection, status),
        h("ol", { class: "chain" }, chain().filter((stage) => jobs.has(stage.name) || stage.done + stage.lag > 0).map((stage) => stageCard(stage, status))),
        h("div", { class: "columns even" }, omissions(selection, status), h("div", { class: "stack" }, searchLog(status), sources(status), settings(status))),
      ]),
    ],
  };
}

/** @type {(selection: Selection, status: Status) => Child} */
const figures = (selection, { objects, documents, bytes, offloaded, offloaded_bytes: offloadedBytes, skipped, failed }) =>
  tiles([
    { label: "Files read", figure: `${format.count(objects.done)} of ${format.count(objects.total)}`, remark: bar(objects.done, objects.total) },
    { label: "Documents", figure: format.count(documents), remark: `from ${format.bytes(bytes)}` },
    { label: "Offloaded", figure: format.bytes(offloadedBytes), remark: `in ${format.plural(offloaded, "large document")}` },
    ...omissionTiles(selection, { skipped, failed }),
  ]);

/** @type {(stage: Stage, status: Status) => Child} */
function stageCard({ name, done, lag, unaccounted, instances }, { idle }) {
  const waiting = lag + unaccounted;
  // With no command running on a data folder, a stage that has nothing to do needs no instance.
  const stopped = instances === 0 && (waiting > 0 || !idle);
  const kind = (monitor.problem && "unknown") || (stopped && "broken") || (waiting > 0 ? "working" : "settled");
  const recent = [...Array(remembered).fill(0), ...rates(name)].slice(-remembered);
  /** @type {(label: string, value: Child) => Child} */
  const figure = (label, value) => h("div", {}, h("dt", {}, label), h("dd", {}, value));
  return h("li", { key: name, class: `card ${kind}` },
    h("h3", { class: "row" }, h("span", { class: `dot ${kind}` }), name),
    quiet(jobs.get(name) ?? "Carries records between the pipeline and your own topics"),
    spark(recent),
    h("dl", {},
      figure("Instances", instances > 0 ? format.count(instances) : h("span", { class: stopped ? "bad" : "" }, "none running")),
      figure("Throughput", monitor.problem ? "unknown" : `${format.count(Math.ceil(recent[remembered - 1]))} / s`),
      figure("Waiting", format.count(waiting)),
      figure("Records done", format.count(done))));
}

/** @param {Status} status */
function searchLog(status) {
  const stage = joiner();
  return stage && h("ul", { class: "chain beside", "aria-label": "Beside the chain" }, stageCard(stage, status));
}

/** @type {(selection: Selection, status: Status) => Child} */
function omissions(selection, { failed, skipped }) {
  /** @type {(view: string, n: number) => Child} */
  const all = (view, n) => n > previewed && quiet("See all ", countLink(link(view, selection), n));
  return h("div", { class: "stack" },
    card("Failed", failed === 0
      ? quiet("Nothing is failing.")
      : when(need("failures", { limit: previewed }), ({ failures }) => [omissionList(failures), all("failures", failed)])),
    card("Skipped", skipped === 0
      ? quiet("Nothing was skipped.")
      : when(need("skipped", { limit: previewed }), (answer) => [omissionList(answer.skipped), all("skipped", skipped)])));
}

/** @param {Status} status */
const sources = (status) =>
  status.sources.length > 0 && card("Sources", h("ul", { class: "list compact sources" }, status.sources.map((source) => {
    const scan = status.scans.find((other) => other.source === source);
    return h("li", { key: source },
      h("h3", {}, h("a", { href: documentsLink(withValue(everything, "folder", source)) }, path(source))),
      quiet(scan ? describeScan(scan) : "Not scanned yet."));
  })));

/** @param {Status["scans"][number]} scan */
const describeScan = ({ time, complete, listed, changed, deleted }) => [
  `Scanned ${format.minute(time)}: ${format.count(listed)} listed, ${format.count(changed)} new or changed, ${format.count(deleted)} deleted. `,
  !complete && h("span", { class: "bad" }, "The scan did not see all of it."),
];

/** @param {Status} status */
const settings = ({ pipeline, partitions, epoch, rebuilding, analysis }) =>
  card("Settings",
    h("p", {}, `${pipeline}: ${format.plural(partitions, "partition")}, epoch ${epoch}`, rebuilding > 0 && `, rebuilding into epoch ${rebuilding}`),
    h("p", { class: "row quiet" }, analysis.map((setting) => h("code", {}, setting))));
