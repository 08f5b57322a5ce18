// The date histogram, and the form that chooses dates without it.
import * as format from "../core/format.js";
import { go, link } from "../core/route.js";
import { dateOf, during, isExact, lastDay } from "../core/selection.js";
import { barsOf } from "../core/timeline.js";
import { h } from "../preact/preact.js";
import { count, share, submitting } from "./basics.js";

/** @import { Period } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Chart } from "../core/timeline.js" */
/** @import { Child } from "../preact/preact.js" */

const ticks = 6;

/** @type {(one: {since?: string, until?: string}, other: Period) => boolean} */
export const overlaps = ({ since = "", until = "" }, other) => Date.parse(since) < Date.parse(other.until) && Date.parse(other.since) < Date.parse(until);

/**
 * Each bar is a link, and a drag across several chooses them all.
 * @param {string} view where a choice leads
 * @param {Selection} selection
 * @param {Chart} chart
 * @param {(bucket: Period) => {class: string, "data-rank"?: string}} [markOf]
 * @returns {Child}
 */
export function histogram(view, selection, { stretches }, markOf) {
  const bars = barsOf(stretches);
  const largest = Math.max(...bars.map((bucket) => bucket.documents));
  const tickEvery = Math.ceil(bars.length / ticks);
  /** @type {(since: string, until: string) => string} */
  const choice = (since, until) => link(view, during(selection, since, until));
  /** @type {(bucket: Period, index: number, step: string) => Child} */
  function column(bucket, index, step) {
    const { since, until, documents } = bucket;
    const tick = index % tickEvery === 0 && h("span", { class: "tick", "aria-hidden": "true" }, format.tick(since, step));
    const bar = { key: since, "data-since": since, "data-until": until, ...markOf?.(bucket), style: share(documents, largest) };
    if (documents === 0) return h("span", bar, tick);
    const when = format.period(since, until);
    return h("a", { ...bar, href: choice(since, until), title: `${when}: ${format.plural(documents, "document")}`, draggable: false, tabIndex: bucket === bars[0] ? 0 : -1 },
      h("span", { class: "unseen" }, `${when}: `, count(documents)), tick);
  }
  /** @param {PointerEvent} event */
  const onPointerDown = (event) => drag(event, (since, until) => go(choice(since, until)));
  return h("nav", { class: "histogram", "aria-label": "Documents over time. The arrow keys move among the bars", onKeyDown: moveAmongBars, onPointerDown },
    stretches.map(({ step, buckets }) =>
      h("div", { style: { "--bars": buckets.length, "--stretches": stretches.length, "--all": bars.length } },
        h("div", { class: "bars" }, buckets.map((bucket, index) => column(bucket, index, step))),
        h("p", { class: "quiet" }, format.period(buckets[0].since, buckets[buckets.length - 1].until)))));
}

/**
 * Follows a mouse or a finger until it lifts, wherever that is. Staying on one bar is left to that bar's link.
 * @type {(down: PointerEvent, choose: (since: string, until: string) => void) => void}
 */
function drag(down, choose) {
  if (down.button !== 0) return;
  const chart = /** @type {HTMLElement} */ (down.currentTarget);
  /**
   * Shades the bars up to the pointer, or none. It looks them up each time, since a refresh may replace them.
   * @param {PointerEvent} [event]
   */
  function shade(event) {
    const bars = [...chart.querySelectorAll(".bars > *")];
    const ends = event ? [down, event].map(({ clientX }) => Math.max(0, bars.findLastIndex((bar) => bar.getBoundingClientRect().left <= clientX))) : [];
    return bars.filter((bar, i) => bar.toggleAttribute("data-dragged", Math.min(...ends) <= i && i <= Math.max(...ends)));
  }
  const dragging = new AbortController();
  const { signal } = dragging;
  signal.addEventListener("abort", () => shade());
  addEventListener("pointermove", shade, { signal });
  for (const interruption of ["pointercancel", "keydown"]) addEventListener(interruption, () => dragging.abort(), { signal });
  addEventListener("pointerup", (event) => {
    const [first, ...others] = shade(event);
    dragging.abort();
    if (others.length > 0) choose(first.getAttribute("data-since") ?? "", others[others.length - 1].getAttribute("data-until") ?? "");
  }, { signal });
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

/**
 * Shows the selection's dates, or else those of the period on the screen. A date that is left untouched keeps its exact bound.
 * @type {(linkTo: (dated: Selection) => string, selection: Selection, shown?: {since: string, until: string}) => Child}
 */
export function datesForm(linkTo, selection, shown) {
  const { since, until, through } = selection;
  const first = dateOf(isExact(since) ? since : shown?.since ?? "");
  const end = isExact(until) ? until : shown?.until;
  const last = isExact(through) ? dateOf(through) : (end && lastDay(end)) || "";
  const show = submitting((fields) => {
    const [from, to] = [fields.first.value, fields.last.value];
    fields.fault.value = from && to && from > to ? "The first day is after the last one." : "";
    if (fields.fault.value || (from === first && to === last)) return;
    go(linkTo({ ...selection, since: from === first && since ? since : from, ...(to === last && until ? {} : { until: "", through: to }) }));
  });
  return h("form", { key: `${since} ${until} ${through}`, class: "row dates", onSubmit: show },
    h("input", { name: "first", type: "date", max: "9999-12-31", "aria-label": "First day", defaultValue: first }),
    h("input", { name: "last", type: "date", max: "9999-12-31", "aria-label": "Last day", defaultValue: last }),
    h("button", {}, "Show"),
    h("output", { name: "fault", class: "bad", role: "alert" }));
}
