// The terms that stand out in a time window, each followed through its neighbours.
import { ask } from "./api.js";
import { h, onSubmit, share } from "./dom.js";
import * as format from "./format.js";
import { card, empty, quiet, termLink } from "./parts.js";
import { go, link } from "./route.js";

/** @import { Answers, Bucket } from "./api.js" */

const terms = 15;
const hour = 3600e3;
const lengths = [
  { label: "Day", window: "1d", span: 24 * hour },
  { label: "Week", window: "7d", span: 7 * 24 * hour },
  { label: "Month", window: "30d", span: 30 * 24 * hour },
  { label: "Year", window: "365d", span: 365 * 24 * hour },
];

/** @type {import("./route.js").View} */
export async function trendingView(parameters, signal) {
  const end = { until: parameters.get("until"), through: parameters.get("through") };
  const period = { ...end, since: parameters.get("since"), window: parameters.get("window") };
  const answer = await ask("trending", { ...period, limit: terms, series: "true" }, signal);
  const span = Date.parse(answer.to) - Date.parse(answer.from);
  const when = isDays(answer) ? format.day : format.minute;
  const series = answer.series ?? [];
  return {
    title: "Trending",
    content: [
      h("div", { class: "row spread" },
        h("div", {},
          h("h1", {}, "Trending"),
          quiet(`${describe(answer)} (UTC): ${format.count(answer.documents)} of ${format.plural(answer.corpus, "document")}`)),
        h("nav", { class: "row choices", "aria-label": "Length of the window" }, lengths.map(({ label, window, span: length }) =>
          h("a", { class: "button", href: link("trending", { ...end, window }), "aria-current": length === span && "true" }, label))),
        datesForm(answer)),
      series.length > 1 && card("Documents over time", timeline(answer, series, when)),
      answer.note ? empty("Nothing stands out", answer.note) : card("Terms that stand out", trendTable(answer, series, when)),
    ],
  };
}

/** @param {Answers["trending"]} answer */
const isDays = ({ from, to }) => [from, to].every((time) => Date.parse(time) % (24 * hour) === 0);

/** @param {{to: string}} window */
const lastMoment = ({ to }) => new Date(Date.parse(to) - 1).toISOString();

/** @param {Answers["trending"]} answer */
function describe(answer) {
  const ends = isDays(answer) ? [answer.from, lastMoment(answer)].map(format.day) : [answer.from, answer.to].map(format.minute);
  return [...new Set(ends)].join(" to ");
}

/** @param {Answers["trending"]} answer */
function datesForm(answer) {
  const since = h("input", { type: "date", "aria-label": "First day", value: answer.from.slice(0, 10), required: "" });
  const through = h("input", { type: "date", "aria-label": "Last day", value: lastMoment(answer).slice(0, 10), required: "" });
  return onSubmit(h("form", { class: "row" }, since, through, h("button", {}, "Show")),
    () => go(link("trending", { since: since.value, through: through.value })));
}

/**
 * @param {Answers["trending"]} answer
 * @param {Bucket[]} series
 * @param {(time: string) => string} when
 */
function timeline(answer, series, when) {
  const largest = Math.max(...series.map((bucket) => bucket.documents));
  const last = series[series.length - 1];
  return [
    h("nav", { class: "columns-chart tall", "aria-label": "Other windows" }, series.map((bucket) => {
      const label = `From ${when(bucket.from)}: ${format.plural(bucket.documents, "document")}`;
      const href = link("trending", { since: bucket.from, until: bucket.to });
      return share(h("a", { href, class: bucket.from === answer.from && "current", title: label, "aria-label": label }), bucket.documents, largest);
    })),
    h("div", { class: "row spread" },
      quiet(when(series[0].from)), h("p", { class: "quiet wide-only" }, "Choose a bar to move the window"), quiet(when(isDays(answer) ? lastMoment(last) : last.to))),
  ];
}

/**
 * @param {Answers["trending"]} answer
 * @param {Bucket[]} series
 * @param {(time: string) => string} when
 */
function trendTable(answer, series, when) {
  const largest = Math.max(...series.flatMap((bucket) => bucket.counts));
  /** @param {number} index */
  const history = (index) =>
    h("div", { class: "columns-chart", "aria-hidden": "true" }, series.map(({ from, counts }) =>
      share(h("span", { class: from === answer.from && "current", title: `From ${when(from)}: ${format.plural(counts[index], "document")}` }),
        counts[index], largest)));
  return h("table", { class: "trends" },
    h("thead", {}, h("tr", {},
      h("th", {}, "term"), h("th", { class: "plot" }, "over time"), h("th", {}, "in window"), h("th", {}, "in all"), h("th", { class: "wide-only" }, "× usual"))),
    h("tbody", {}, answer.terms.map((trend, index) =>
      h("tr", {},
        h("th", { scope: "row" }, h("a", { href: termLink(trend) }, trend.word)),
        h("td", { class: "plot" }, history(index)),
        h("td", {}, format.count(trend.documents)),
        h("td", { class: "detail" }, format.count(trend.corpus)),
        h("td", { class: "detail wide-only" }, (trend.documents / answer.documents / (trend.corpus / answer.corpus)).toFixed(1))))));
}
