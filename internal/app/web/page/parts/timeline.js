// The date histogram, and the form that chooses dates without it.
import * as format from "../core/format.js";
import { go, link } from "../core/route.js";
import { dateOf, during, isExact, lastDay } from "../core/selection.js";
import { h } from "../preact/preact.js";
import { count, share, submitting } from "./basics.js";

/** @import { Period, Timeline } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

/** A gap that would take more than this share of the chart is cut out of it. */
const longestGap = 0.2;
const ticks = 8;

/**
 * Splits the buckets at the long gaps.
 * @type {(buckets: Period[]) => Period[][]}
 */
function stretches(buckets) {
  const filled = buckets.flatMap((bucket, i) => (bucket.documents > 0 ? [i] : []));
  const starts = filled.filter((at, i) => i === 0 || at - filled[i - 1] > Math.max(10, longestGap * buckets.length));
  return starts.map((start, i) => buckets.slice(start, (filled.findLast((at) => at < (starts[i + 1] ?? Infinity)) ?? start) + 1));
}

/** @type {(one: {since?: string, until?: string}, other: Period) => boolean} */
export const overlaps = ({ since = "", until = "" }, other) => Date.parse(since) < Date.parse(other.until) && Date.parse(other.since) < Date.parse(until);

/**
 * Each bar is a link, and a drag across several chooses them all.
 * @param {string} view where a choice leads
 * @param {Selection} selection
 * @param {Timeline} timeline
 * @param {(bucket: Period) => {class: string, "data-rank"?: string}} [markOf]
 * @returns {Child}
 */
export function histogram(view, selection, { buckets, step }, markOf) {
  const largest = Math.max(...buckets.map((bucket) => bucket.documents));
  /** @type {(first: Period, last: Period) => string} */
  const choice = (first, last) => link(view, during(selection, first.since, last.until));
  const shown = stretches(buckets);
  const tickEvery = Math.ceil(shown.flat().length / ticks);
  /** @type {(bucket: Period, index: number) => Child} */
  function column(bucket, index) {
    const tick = index % tickEvery === 0 && h("span", { class: "tick", "aria-hidden": "true" }, format.tick(bucket.since, step));
    const when = format.period(bucket.since, bucket.until);
    const bar = { key: bucket.since, ...markOf?.(bucket), style: share(bucket.documents, largest) };
    if (bucket.documents === 0) return h("span", bar, tick);
    const title = `${when}: ${format.plural(bucket.documents, "document")}`;
    return h("a", { ...bar, href: choice(bucket, bucket), title, draggable: false, tabIndex: bucket === buckets[0] ? 0 : -1 },
      h("span", { class: "unseen" }, `${when}: `, count(bucket.documents)), tick);
  }
  /** @param {PointerEvent} event */
  const onPointerDown = (event) => drag(event, (first, last) => go(choice(shown.flat()[first], shown.flat()[last])));
  return h("nav", { class: "histogram", "aria-label": `Documents by ${step}. The arrow keys move among them`, onKeyDown: moveAmongBars, onPointerDown },
    shown.map((stretch) =>
      h("div", { key: stretch[0].since, style: { "--bars": stretch.length, "--stretches": shown.length, "--all": shown.flat().length } },
        h("div", { class: "bars" }, stretch.map(column)),
        h("p", { class: "quiet" }, format.period(stretch[0].since, stretch[stretch.length - 1].until)))));
}

/**
 * Follows a mouse or a finger until it lifts, wherever that is. Staying on one bar is left to that bar's link.
 * @type {(down: PointerEvent, choose: (first: number, last: number) => void) => void}
 */
function drag(down, choose) {
  if (down.button !== 0) return;
  const bars = [.../** @type {HTMLElement} */ (down.currentTarget).querySelectorAll(".bars > *")];
  /** @param {PointerEvent} event */
  const range = (event) => [down, event].map(({ clientX }) => Math.max(0, bars.findLastIndex((bar) => bar.getBoundingClientRect().left <= clientX))).sort((a, b) => a - b);
  /** @param {number[]} ends */
  const shade = ([first, last]) => bars.forEach((bar, i) => bar.toggleAttribute("data-dragged", first <= i && i <= last));
  const dragging = new AbortController();
  const { signal } = dragging;
  /** @param {PointerEvent} event */
  function lift(event) {
    dragging.abort();
    shade([]);
    const [first, last] = range(event);
    if (event.type === "pointerup" && first < last) choose(first, last);
  }
  addEventListener("pointermove", (event) => shade(range(event)), { signal });
  addEventListener("pointerup", lift, { signal });
  addEventListener("pointercancel", lift, { signal });
}

/**
 * Hundreds of bars are one stop for the Tab key.
 * @param {KeyboardEvent} event
 */
function moveAmongBars(event) {
  const bars = [.../** @type {HTMLElement} */ (event.currentTarget).querySelectorAll("a")];
  const at = bars.findIndex((bar) => bar === event.target);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key];
  if (to === undefined || event.altKey) return;
  event.preventDefault();
  bars[to]?.focus();
}

/** @param {Timeline} timeline */
export const spanOf = ({ buckets }) => buckets.length > 0 && { since: buckets[0].since, until: buckets[buckets.length - 1].until };

/**
 * Shows the selection's dates, or else those of the period on the screen. A date that is left untouched keeps its exact bound.
 * @type {(view: string, selection: Selection, shown: {since: string, until: string} | false | undefined) => Child}
 */
export function datesForm(view, selection, shown) {
  const { since, until, through } = selection;
  const first = dateOf(isExact(since) ? since : (shown && shown.since) || "");
  const end = isExact(until) ? until : shown && shown.until;
  const last = isExact(through) ? dateOf(through) : (end && lastDay(end)) || "";
  const show = submitting((fields) => {
    const [from, to] = [fields.first.value, fields.last.value];
    fields.fault.value = from && to && from > to ? "The first day is after the last one." : "";
    if (fields.fault.value || (from === first && to === last)) return;
    go(link(view, { ...selection, since: from === first && since ? since : from, ...(to === last && until ? {} : { until: "", through: to }) }));
  });
  return h("form", { key: `${since} ${until} ${through}`, class: "row dates", onSubmit: show },
    h("input", { name: "first", type: "date", max: "9999-12-31", "aria-label": "First day", defaultValue: first }),
    h("input", { name: "last", type: "date", max: "9999-12-31", "aria-label": "Last day", defaultValue: last }),
    h("button", {}, "Show"),
    h("output", { name: "fault", class: "bad", role: "alert" }));
}
