// What people searched for in a period, and what came of it.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { monitor } from "../core/monitor.js";
import { here, link } from "../core/route.js";
import { documentsLink, everything, isExact } from "../core/selection.js";
import { bar, card, choices, fold, isolated, joined, notice, prose, quiet, share, tiles, when } from "../parts/basics.js";
import { datesForm } from "../parts/timeline.js";
import { h } from "../preact/preact.js";

/** @import { Asked, Next, Searches } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const periods = [["24h", "24 hours"], ["7d", "7 days"], ["30d", "30 days"], ["all", "All"]];
const listed = 50;
const unfolded = 10;

/**
 * The period is in the URL as `from` and `to`, since the selection that passes through has dates of its own.
 * @type {import("../parts/frame.js").View}
 */
export function searchesView(selection, parameters) {
  const through = parameters.get("to") ?? "";
  const from = parameters.get("from") || (through ? "all" : "7d");
  const since = from === "all" ? "" : from;
  const report = need("searches", { since, through, limit: listed });
  const hasLog = report.problem?.code !== "not_found";
  return {
    title: "Searches",
    content: [
      h("div", { class: "row spread" }, h("h1", {}, "Searches"), hasLog && periodChoice(from, through)),
      hasLog ? when(report, (value) => [
        quiet("What people asked, and what came of it. Following a query from here is not logged. ", caveats(value)),
        value.searches > 0 ? findings(value) : noSearches(selection, value, Boolean(since || through)),
      ]) : noLog(),
    ],
  };
}

/** @type {(from: string, through: string) => Child} */
const periodChoice = (from, through) =>
  h("div", { class: "row period" },
    choices("Period", periods.map(([value, label]) => ({ href: here({ from: value, to: "" }), label, chosen: value === from && !through }))),
    datesForm((dates) => here({ from: dates.since || "all", to: dates.through }), { ...everything, since: isExact(from) ? from : "", through }));

const noLog = () =>
  notice("Searches are not logged", prose("to learn what people look for, what finds nothing and what is never opened, start the server with `termflow serve --search-log`"));

/** @type {(selection: Selection, report: Searches, isBounded: boolean) => Child} */
function noSearches(selection, { waiting }, isBounded) {
  if (waiting > 0) return notice("No searches counted yet", h("a", { href: link("pipeline", selection) }, "See how the joiner is doing"));
  if (isBounded) return notice("No searches in this period", h("a", { href: link("searches", { ...selection, from: "all" }) }, "Show all that are kept"));
  return notice("No searches yet", "Each appears here a moment after someone makes it, with what they opened and what they tried next.");
}

/**
 * They end a line that is always there, since on a busy server waiting events come and go every second.
 * @param {Searches} report
 */
function caveats({ late, dropped, waiting }) {
  /** @param {number} n */
  const events = (n) => format.plural(n, "event");
  const sentences = [
    monitor.status?.search_log === false && "This server does not log its own searches.",
    waiting > 0 && `${events(waiting)} ${format.noun(waiting, "is", "are")} waiting for the joiner, and not yet counted.`,
    late > 0 && `${events(late)} came too late to be counted.`,
    dropped > 0 && `${events(dropped)} could not be logged, as Kafka was away or too slow.`,
  ];
  return sentences.some(Boolean) && h("span", { class: "caveats" }, joined(" ", sentences));
}

/** @param {number} [rank] */
const meanRank = (rank) => (rank ? Number(rank).toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 }) : "–");

/**
 * A list's first column is the one that it is ordered by.
 * @typedef {{label: string, of: (row: Asked) => number, text?: (row: Asked) => Child}} Column
 * @type {Record<string, Column>}
 */
const columns = {
  searches: { label: "searches", of: (row) => row.searches },
  empty: { label: "times", of: (row) => row.empty },
  opened: { label: "opened", of: (row) => row.clicked, text: (row) => (row.empty === row.searches ? quiet("no hits") : format.percent(row.clicked / row.searches)) },
  rank: { label: "mean rank", of: (row) => row.mean_rank ?? 0, text: (row) => meanRank(row.mean_rank) },
};

/** @param {Searches} report */
const findings = (report) => [
  totals(report),
  h("div", { class: "columns halves" },
    card("Commonest", queryList("commonest", report.commonest, [columns.searches, columns.opened, columns.rank])),
    h("div", { class: "stack" },
      card("Found nothing", queryList("empty", report.empty_queries, [columns.empty]) || quiet("Every search found something.")),
      card("Found, but never opened", queryList("unopened", report.unopened, [columns.searches]) || quiet("No query had hits that all went unopened.")))),
];

/** @param {Searches} report */
function totals({ searches, sessions, queries, clicked, empty, mean_rank: rank }) {
  /** @type {(label: string, n: number) => import("../parts/basics.js").Tile} */
  const part = (label, n) => ({ label, figure: format.percent(n / searches), remark: [format.plural(n, "search", "searches"), bar(n, searches)] });
  return tiles([
    { label: "Searches", figure: format.count(searches), remark: `${format.plural(queries, "query", "queries")}, in ${format.plural(sessions, "session")}` },
    part("Had a hit opened", clicked),
    part("Found nothing", empty),
    { label: "Mean rank opened", figure: meanRank(rank), remark: rank ? "1 is the top hit" : "nothing was opened" },
  ]);
}

/** @type {(name: string, list: Asked[], shown: Column[]) => Child} */
function queryList(name, list, shown) {
  if (list.length === 0) return null;
  const largest = shown[0].of(list[0]);
  /** @param {Asked[]} rows */
  const table = (rows) => h("table", { class: "queries" },
    h("thead", {}, h("tr", {}, h("th", {}, "query"), shown.map(({ label }) => h("th", {}, label)))),
    rows.map((row) => queryRows(row, shown, largest)));
  return [
    table(list.slice(0, unfolded)),
    list.length > unfolded && fold(name, "More", table(list.slice(unfolded)), list.length === listed && quiet(prose("the rest are listed by `termflow searches --format csv`"))),
  ];
}

/** @type {(row: Asked, shown: Column[], largest: number) => Child} */
const queryRows = (row, shown, largest) =>
  h("tbody", { key: row.query },
    h("tr", {},
      h("th", { scope: "row", style: share(shown[0].of(row), largest) }, queryLink(row.query)),
      shown.map(({ of, text }) => h("td", {}, text?.(row) ?? format.count(of(row))))),
    row.next.length > 0 && h("tr", {}, h("td", { class: "next", colSpan: shown.length + 1 }, h("ul", { "aria-label": "Tried next" }, row.next.map(triedNext)))));

/** @param {Next} next */
const triedNext = ({ query, searches, clicked }) =>
  h("li", { key: query }, queryLink(query), " ", h("span", {}, `${format.count(searches)}×, ${clicked > 0 ? format.count(clicked) : "none"} opened`));

/**
 * Looking into the report must not change it.
 * @param {string} q
 */
const queryLink = (q) => h("a", { href: documentsLink({ ...everything, q, unlogged: "true" }), title: format.brief(q) === q ? undefined : q }, isolated(format.brief(q)));
