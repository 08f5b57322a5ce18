// A selection's documents over time, without the long gaps.
import { want } from "./live.js";
import { asked, during } from "./selection.js";

/** @import { Period, Timeline } from "./answers.js" */
/** @import { Selection } from "./selection.js" */

/**
 * @typedef {{step: string, buckets: Period[]}} Stretch
 * @typedef {{stretches: Stretch[], undated: number, span?: {since: string, until: string}}} Chart
 */

/** A gap that would take more than this share of the chart is cut out of it. */
const longestGap = 0.2;
/** If only so few bars have documents, a stretch with more than so many in a bar is asked for again, to get steps of its own. */
const few = 12;

/** @type {(timeline: Timeline) => Stretch[]} */
function withoutGaps({ step, buckets }) {
  const filled = buckets.flatMap((bucket, i) => (bucket.documents > 0 ? [i] : []));
  const starts = filled.filter((at, i) => i === 0 || at - filled[i - 1] > Math.max(10, longestGap * buckets.length));
  return starts.map((start, i) => ({ step, buckets: buckets.slice(start, (filled.findLast((at) => at < (starts[i + 1] ?? Infinity)) ?? start) + 1) }));
}

/** @param {Stretch[]} stretches */
export const barsOf = (stretches) => stretches.flatMap(({ buckets }) => buckets);

/**
 * One document of today among the stories of 1987 makes the steps years, and all the stories one bar.
 * @type {(selection: Selection, ask?: typeof want) => import("./live.js").Answer<Chart>}
 */
export function chartOf(selection, ask = want) {
  const { value, problem } = ask("timeline", asked(selection));
  if (!value) return { problem };
  /** @type {(timeline: Timeline) => Stretch[]} */
  function refined(timeline) {
    const coarse = withoutGaps(timeline);
    if (coarse.length < 2 || timeline.buckets.filter(({ documents }) => documents > 0).length >= few) return coarse;
    return coarse.flatMap((stretch) => {
      const { buckets } = stretch;
      const within = during(selection, buckets[0].since, buckets[buckets.length - 1].until);
      const closer = buckets.some(({ documents }) => documents > few) && ask("timeline", asked(within)).value;
      return closer ? refined(closer) : [stretch];
    });
  }
  const stretches = refined(value);
  const bars = barsOf(stretches);
  return { value: { stretches, undated: value.undated, span: bars[0] && { since: bars[0].since, until: bars[bars.length - 1].until } } };
}
