// Follows the pipeline's state while the page is visible. It is also how the page learns that the server has gone.
import { ask, Problem } from "./api.js";
import { redraw } from "./live.js";

/** @import { Status } from "./answers.js" */

const pause = 1000;
// The server itself waits up to four seconds for Kafka, and then says what is wrong.
const patience = 5000;
// A connection that the network has dropped would otherwise be waited on for minutes.
const longestWait = 20e3;
export const remembered = 60;

const silent = new Problem("offline", "the server has stopped answering; it is hung, overloaded or out of reach");

/**
 * The latest status and when it came, why there is no newer one, and those before it, oldest first.
 * @type {{status?: Status, heard?: Date, problem?: Problem, history: Status[]}}
 */
export const monitor = { history: [] };

let polling = new AbortController();

/** Starts afresh, with nothing known. */
export async function follow() {
  polling.abort();
  polling = new AbortController();
  const { signal } = polling;
  Object.assign(monitor, { status: undefined, heard: undefined, problem: undefined, history: [] });
  while (!signal.aborted) {
    if (!document.hidden) await measure(signal);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

/** @param {AbortSignal} signal */
async function measure(signal) {
  const alarm = setTimeout(() => record(silent), patience);
  const outcome = await ask("status", {}, AbortSignal.any([signal, AbortSignal.timeout(longestWait)]));
  clearTimeout(alarm);
  if (!signal.aborted) record(outcome);
}

/** @param {Status | Problem} outcome */
function record(outcome) {
  if (outcome instanceof Problem) {
    monitor.problem = outcome;
  } else {
    const earlier = monitor.history.filter((status) => status.time !== outcome.time).slice(-remembered);
    Object.assign(monitor, { status: outcome, heard: new Date(), problem: undefined, history: [...earlier, outcome] });
  }
  redraw();
}

/** The stage that joins the search log. It is beside the chain: its work changes nothing in the corpus. */
export const joiner = () => monitor.status?.stages.find(({ name }) => name === "joiner");

/** The stages that documents pass through. */
export const chain = () => monitor.status?.stages.filter((stage) => stage !== joiner()) ?? [];

/** Gives what changes whenever the corpus does, and the same for the search log, whose periods also move with the hour. */
export function revisions() {
  const { status, problem } = monitor;
  if (!status) return problem && { corpus: "", searchLog: "" };
  return { corpus: status.revision, searchLog: `${joiner()?.done} ${joiner()?.lag} ${status.time.split(":")[0]}` };
}

/**
 * Records a second that a stage got through, between each two measurements.
 * @param {string} name
 */
export function rates(name) {
  /** @param {Status} status */
  const done = (status) => status.stages.find((stage) => stage.name === name)?.done ?? NaN;
  return monitor.history.slice(1).map((after, i) => {
    const before = monitor.history[i];
    const rate = (1000 * (done(after) - done(before))) / (Date.parse(after.time) - Date.parse(before.time));
    return after.epoch === before.epoch && rate > 0 && rate < Infinity ? rate : 0;
  });
}

/** @returns {{kind: string, label: string}} */
export function condition() {
  const { status, problem } = monitor;
  if (problem?.code === "no_corpus") return { kind: "unknown", label: "No corpus yet" };
  if (problem) return { kind: "broken", label: problem.code === "offline" ? "No connection" : "State unknown" };
  if (!status) return { kind: "unknown", label: "Connecting" };
  if (status.trouble) return { kind: "broken", label: "Waiting out an outage" };
  if (status.idle && (!status.settled || status.rebuilding)) return { kind: "stalled", label: "Unfinished, and nothing is working on it" };
  if (status.problems.length > 0) return { kind: "stalled", label: "Needs attention" };
  if (status.rebuilding) return { kind: "working", label: "Rebuilding" };
  if (status.epoch === 0) return { kind: "stalled", label: "Waiting for the services" };
  return status.settled ? { kind: "settled", label: "Settled" } : { kind: "working", label: "Working" };
}
