// Keeps the answers on the screen current.
//
// A view is a plain function that names the answers that it wants and describes the page from those that have come.
// It is called again whenever anything changes. After each call, what was wanted is fetched if it is missing or
// older than its source, and requests for anything else are dropped.
import { ask, Problem } from "./api.js";
import { queryString } from "./route.js";

/** @import { Answers } from "./answers.js" */
/** @import { Parameters } from "./route.js" */

/**
 * Has neither while it loads, and both if a refresh has failed.
 * @template Value
 * @typedef {{value?: Value, problem?: Problem}} Answer
 */

/**
 * What answers are worked out from, with its revision and when that last changed.
 * @typedef {{revision: string, changedAt: number}} Source
 */

/**
 * @typedef {object} Request
 * @property {Source} source
 * @property {(signal: AbortSignal) => Promise<unknown>} send
 * @property {AbortController} [sending]
 * @property {string} [revision] the source's, when it was last sent
 * @property {number} endedAt
 * @property {number} cost in milliseconds
 * @property {number} [behindSince] when the source was first seen to have changed from the answer's
 * @typedef {Answer<any> & Request} Entry
 */

// A browser has six connections to a server, and the monitor must always find one free.
const atOnce = 4;
// While its source keeps changing, a slow answer is asked for a fifth of the time at most, and after a pause in that, half of it.
const restPerCost = 4;
const pause = 3000;
const shortestRest = 1000;
const remembered = 80;

/**
 * The least recently wanted come first. They stay so that Back shows a view at once.
 * @type {Map<string, Entry>}
 */
const entries = new Map();
/** @type {Set<Entry>} */
const wanted = new Set();
/** @type {Set<Entry>} */
const needed = new Set();
/** @type {Map<Entry, Entry["send"]>} */
const insisted = new Map();

/** @type {Record<"corpus" | "searchLog", Source>} */
const sources = { corpus: { revision: "", changedAt: 0 }, searchLog: { revision: "", changedAt: 0 } };

/** Has the page drawn again. */
export const redraw = () => void dispatchEvent(new Event("redraw"));

/**
 * @template {keyof Answers} Route
 * @param {Route} route
 * @param {Parameters} parameters
 * @param {string} [body]
 * @returns {Answer<Answers[Route]> & Request}
 */
export function want(route, parameters, body) {
  const key = `${route}${queryString(parameters)} ${body ?? ""}`;
  const source = route === "searches" ? sources.searchLog : sources.corpus;
  const entry = entries.get(key) ?? { source, send: (signal) => ask(route, parameters, signal, body), endedAt: -Infinity, cost: 0 };
  entries.delete(key);
  entries.set(key, entry);
  wanted.add(entry);
  return entry;
}

/**
 * Wants an answer without which the view is not worth showing, so that the last one stays a moment longer.
 * @type {typeof want}
 */
export function need(route, parameters, body) {
  const entry = want(route, parameters, body);
  needed.add(entry);
  return entry;
}

/**
 * Has a wanted answer fetched by a request of the caller's own, even if one is remembered.
 * @type {(entry: Entry, send: Entry["send"]) => void}
 */
export const insist = (entry, send) => void insisted.set(entry, send);

/** @param {Entry} entry */
const isMissing = (entry) => entry.value === undefined && !entry.problem;

export const lacksNeeded = () => [...needed].some(isMissing);
export const lacksWanted = () => [...wanted].some(isMissing);

/** Gives the reason why something on the screen could not be refreshed, if there is one. */
export const whyStale = () => [...wanted].find((entry) => entry.value !== undefined && entry.problem)?.problem;

/** Whether something on the screen has been older than its source for long enough to be noticed. */
export const trails = () => [...wanted].some(({ behindSince = Infinity }) => performance.now() - behindSince > pause);

/**
 * Calls a function that describes the page, and fetches what it wants.
 * @template Page
 * @param {() => Page} describe
 * @param {Record<keyof typeof sources, string> | undefined} revisions empty if the server cannot tell, and undefined until it has been asked
 */
export function fetching(describe, revisions) {
  advance(sources.corpus, revisions?.corpus);
  advance(sources.searchLog, revisions?.searchLog);
  wanted.clear();
  needed.clear();
  insisted.clear();
  const page = describe();
  for (const [key, entry] of entries) {
    if (wanted.has(entry)) continue;
    entry.sending?.abort();
    entry.sending = undefined;
    Object.assign(entry, { cost: 0, behindSince: undefined });
    if (entries.size > remembered) entries.delete(key);
  }
  const free = atOnce - [...wanted].filter((entry) => entry.sending).length;
  // What is fetched before the revision is known must be fetched again, so only what is needed is.
  const due = [...(revisions ? wanted : needed)].filter(isDue);
  for (const entry of due.slice(0, free)) void refresh(entry);
  for (const entry of wanted) {
    const isBehind = entry.value !== undefined && entry.revision !== "" && entry.revision !== entry.source.revision;
    entry.behindSince = isBehind ? entry.behindSince ?? performance.now() : undefined;
  }
  return page;
}

/** @type {(source: Source, revision?: string) => void} */
function advance(source, revision = "") {
  if (revision !== source.revision) Object.assign(source, { revision, changedAt: performance.now() });
}

/** @param {Entry} entry */
function isDue(entry) {
  const { source, sending, revision, problem, endedAt, cost } = entry;
  if (sending) return false;
  if (insisted.has(entry) && !problem) return true;
  const now = performance.now();
  const rest = Math.max(shortestRest, cost * (now - source.changedAt < pause ? restPerCost : 1));
  return now >= endedAt + rest && (revision !== source.revision || Boolean(problem?.mayPass));
}

/** @param {Entry} entry */
async function refresh(entry) {
  entry.sending = new AbortController();
  const { signal } = entry.sending;
  const [{ revision }, began] = [entry.source, performance.now()];
  const outcome = await (insisted.get(entry) ?? entry.send)(signal);
  if (signal.aborted) return;
  const endedAt = performance.now();
  if (outcome instanceof Problem) {
    // The time that an outage took says nothing of what the answer costs.
    Object.assign(entry, { problem: outcome, value: outcome.mayPass ? entry.value : undefined, cost: 0 });
  } else {
    Object.assign(entry, { problem: undefined, value: outcome, cost: endedAt - began });
  }
  // The server gives an earlier answer while a slow one is worked out.
  Object.assign(entry, { revision: entry.value?.stale ? undefined : revision, sending: undefined, endedAt });
  redraw();
}

/** Drops every answer, as when another token is given. */
export function forgetAnswers() {
  for (const entry of entries.values()) entry.sending?.abort();
  entries.clear();
}
