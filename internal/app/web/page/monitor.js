// Follows the pipeline's state while the page is visible.
import { ask, optional } from "./api.js";

/** @typedef {import("./api.js").Answers["status"]} Status */

const pause = 1500;
export const remembered = 40;

/**
 * The latest measurements, oldest first.
 * @type {Status[]}
 */
export const history = [];

/** @param {AbortSignal} [signal] */
export async function measure(signal) {
  const status = await ask("status", {}, signal);
  if (status.time !== history.at(-1)?.time) history.push(status);
  if (history.length > remembered + 1) history.shift();
  return status;
}

/**
 * Records a second that a stage got through, between each two measurements.
 * @param {string} name
 */
export function rates(name) {
  /** @param {Status} status */
  const done = (status) => status.stages.find((stage) => stage.name === name)?.done ?? NaN;
  return history.slice(1).map((after, i) => {
    const before = history[i];
    const rate = (1000 * (done(after) - done(before))) / (Date.parse(after.time) - Date.parse(before.time));
    return after.epoch === before.epoch && rate > 0 && rate < Infinity ? rate : 0;
  });
}

/**
 * @param {Status} status
 * @returns {{kind: string, label: string}}
 */
export function condition(status) {
  if (status.trouble) return { kind: "broken", label: "Waiting out an outage" };
  if (status.idle && (!status.settled || status.rebuilding)) return { kind: "stalled", label: "Unfinished, and nothing is working on it" };
  if (status.rebuilding) return { kind: "working", label: "Rebuilding" };
  if (status.epoch === 0) return { kind: "stalled", label: "Waiting for the services" };
  return status.settled ? { kind: "settled", label: "Settled" } : { kind: "working", label: "Working" };
}

/** @param {(status: Status | import("./api.js").Problem) => Promise<void>} report */
export async function follow(report) {
  for (;;) {
    if (!document.hidden) await report(await optional(measure()));
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
