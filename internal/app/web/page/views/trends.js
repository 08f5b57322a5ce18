// The whole timeline with its spikes, and the words that stand out in a window of it.
import * as format from "../core/format.js";
import { need, want } from "../core/live.js";
import { link } from "../core/route.js";
import { anyTime, asked, during, isDated } from "../core/selection.js";
import { barsOf, chartOf } from "../core/timeline.js";
import { card, notes, prose, quiet, spark, when } from "../parts/basics.js";
import { documentCount, heading } from "../parts/filters.js";
import { standoutChips, standoutTable } from "../parts/standouts.js";
import { datesForm, histogram, overlaps } from "../parts/timeline.js";
import { h } from "../preact/preact.js";

/** @import { Contrast, Group, Period, Trending } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Chart } from "../core/timeline.js" */
/** @import { Child } from "../preact/preact.js" */

const windowTerms = 20;
const spikeTerms = 8;
const strongSpikes = 5;

/** @type {import("../parts/frame.js").View} */
export function trendsView(selection) {
  const always = { ...selection, ...anyTime };
  const timeline = chartOf(always, need);
  const span = timeline.value?.span;
  const trending = isDated(selection) && span ? need("trending", { ...asked(closed(selection, span)), limit: windowTerms, series: true }) : undefined;
  const spikes = want("spikes", { ...asked(always), limit: spikeTerms });
  const shown = trending?.value && { since: trending.value.from, until: trending.value.to };
  return {
    title: "Trends",
    content: [
      heading(selection, "Trends", datesForm((dated) => link("trending", dated), selection, shown ?? span)),
      when(timeline, (value) => value.stretches.length > 0 && h("section", { class: "card whole-timeline" },
        h("h2", {}, chartTitle(value)),
        histogram("trending", always, value, (bucket) => markOf(bucket, spikes.value?.groups ?? [], shown)),
        quiet(h("span", { class: "legend" }), " The strongest spikes, with their ranks. Weaker ones are underlined. Choose a bar, or drag across several, to see what stands out then."))),
      trending && when(trending, (value) => windowCard(selection, value)),
      !timeline.problem && when(spikes, (value) => spikeList(always, value)),
    ],
  };
}

/** @param {Chart} chart */
function chartTitle({ stretches }) {
  const steps = new Set(stretches.map(({ step }) => step));
  return `Documents by ${[...steps].join(" and by ")}, up to ${format.count(Math.max(...barsOf(stretches).map(({ documents }) => documents)))}`;
}

/**
 * Takes an open end of the dates to the end of the timeline. The API would make the window a week long.
 * @type {(selection: Selection, span: {since: string, until: string}) => Selection}
 */
function closed(selection, span) {
  const { since, until, through } = selection;
  const end = Date.parse(since) < Date.parse(span.until) ? span.until : "now";
  return { ...selection, since: since || span.since, until: until || through ? until : end };
}

/**
 * In busy news most days are spikes of some kind, so only the strongest take the colour and a number.
 * @type {(bucket: Period, spikes: Group[], window?: {since: string, until: string}) => {class: string, "data-rank"?: string}}
 */
function markOf(bucket, spikes, window) {
  const strong = spikes.slice(0, strongSpikes);
  /** @param {{since?: string, until?: string}[]} periods */
  const within = (periods) => periods.some((period) => overlaps(period, bucket));
  const beginning = strong.flatMap(({ since = "" }, i) => (overlaps(strong[i], bucket) && Date.parse(since) >= Date.parse(bucket.since) ? [i + 1] : []));
  return {
    class: [within(spikes) && "spike", within(strong) && "strong", window && within([window]) && "current"].filter(Boolean).join(" "),
    "data-rank": beginning.map((rank) => `#${rank}`).join(" ") || undefined,
  };
}

/** @type {(selection: Selection, trending: Trending) => Child} */
function windowCard(selection, { from, to, documents, corpus, terms, note, series = [] }) {
  const within = during(selection, from, to);
  const around = series.slice(series.findIndex((bucket) => bucket.documents > 0), series.findLastIndex((bucket) => bucket.documents > 0) + 1);
  const picked = around.findIndex((bucket) => bucket.from === from);
  return h("section", { class: "card window" },
    h("h2", {}, `What stands out: ${format.period(from, to)}`),
    quiet("The window has ", documentCount(within, documents), ". ",
      note ? prose(note) : "These words are commoner in it than at other times. The counts are of documents."),
    terms.length > 0 && standoutTable(
      { selection: within, size: documents, label: "then" }, { selection: { ...selection, ...anyTime }, size: corpus, label: "ever" }, terms,
      { label: around.length > 1 ? "in the windows around it" : "", draw: (i) => around.length > 1 && spark(around.map(({ counts }) => counts[i] ?? 0), picked) }));
}

/** @type {(selection: Selection, spikes: Contrast) => Child} */
const spikeList = (selection, { groups, notes: sentences }) =>
  card("Spikes",
    groups.length > 0 && quiet("The times at which the words changed most, strongest first."),
    h("ol", { class: "list groups spikes" }, groups.map(({ since = "", until = "", documents, terms }) => {
      const within = during(selection, since, until);
      return h("li", { key: since },
        h("div", {}, h("h3", {}, h("a", { href: link("trending", within) }, format.period(since, until))), quiet(documentCount(within, documents))),
        standoutChips(within, terms));
    })),
    notes(sentences));
