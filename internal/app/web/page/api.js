// The client of the API that openapi.json describes.
import { queryString } from "./route.js";

/**
 * @typedef {{term: string, word: string, count: number, df: number, score: number}} Keyword
 * @typedef {Keyword & {tf: number, idf: number, norm: number}} ExplainedKeyword
 * @typedef {{tf: "max" | "raw" | "log", idf: string, norm: string, idf_text: string}} Formula
 * @typedef {{id: string, title: string, type: string, language: string, time?: string, metadata: Record<string, unknown>}} Header
 * @typedef {Header & {score: number, keywords: Keyword[], page?: number, snippets?: {text: string, match?: boolean}[][]}} Hit
 * @typedef {{term: string, word: string, count: number}} Facet
 * @typedef {{from: string, to: string, documents: number}} Window
 * @typedef {Window & {counts: number[]}} Bucket
 * @typedef {{term: string, word: string, documents: number, corpus: number, score: number}} Trend
 * @typedef {{name: string, done: number, lag: number, unaccounted: number}} Stage
 *
 * @typedef {object} Answers
 * @property {{total: number, hits: Hit[], facets?: Facet[], fields?: {field: string, values: {value: string, count: number}[]}[],
 *   suggestion?: string, notes?: string[]}} search
 * @property {Header & {size: number, excerpt: string}} document
 * @property {{id?: string, title?: string, type?: string, language: string, formula: Formula, working: string, n: number,
 *   terms: number, max_count: number, keywords: ExplainedKeyword[], phrases?: ExplainedKeyword[], phrase_working?: string}} keywords
 * @property {{hits: (Hit & {shared: Keyword[]})[]}} similar
 * @property {{word: string, term: string, df: number, n: number, idf: number, formula: Formula, total: number,
 *   hits: (Hit & {keyword: Keyword})[], note?: string}} term
 * @property {Window & {corpus: number, terms: Trend[], note?: string, series?: Bucket[]}} trending
 * @property {{pipeline: string, partitions: number, sources: string[], epoch: number, rebuilding: number,
 *   analysis: string[], documents: number, bytes: number, offloaded: number, offloaded_bytes: number, skipped: number,
 *   vocabulary: number, failed: number, failures: {id: string, stage: string, reason: string}[], stages: Stage[],
 *   rescoring: number, settled: boolean, time: string, idle: boolean, trouble?: string}} status
 */

const tokenKey = "termflow.token";

/** Why there is no answer, with the API's code for it. */
export class Problem extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * Keeps a token until the tab is closed.
 * @param {string} token
 */
export function signIn(token) {
  sessionStorage.setItem(tokenKey, token.replace(/[^!-~]/g, "")); // a header can carry nothing else
}

export const hasToken = () => Boolean(sessionStorage.getItem(tokenKey));

/**
 * Keeps as text a number that JavaScript would write differently, such as 1.50 in metadata, whose filter needs it as written.
 * @param {string} _
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
const keepSpelling = (_, value, context) => (typeof value === "number" && context?.source && context.source !== String(value) ? context.source : value);

/**
 * @template {keyof Answers} Route
 * @param {Route} route
 * @param {import("./route.js").Parameters} parameters
 * @param {AbortSignal} [signal]
 * @param {string} [body] a text to post
 * @returns {Promise<Answers[Route]>}
 */
export async function ask(route, parameters, signal, body) {
  const token = sessionStorage.getItem(tokenKey);
  const response = await fetch(`api/v1/${route}${queryString(parameters)}`, {
    method: body === undefined ? "GET" : "POST",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body,
    signal,
  }).catch(() => {
    throw new Problem("offline", "the server does not answer; check that termflow is still running");
  });
  if (response.status === 431) throw new Problem("bad_request", "the query is too long; shorten it");
  const answer = await response.text().then((text) => JSON.parse(text, route === "document" ? keepSpelling : undefined)).catch(() => null);
  if (response.ok && answer) return answer;
  throw new Problem(answer?.error?.code ?? "unavailable", answer?.error?.message ?? `the server answered ${response.status}`);
}

/**
 * Turns a failure into a value, for a part that a view can do without.
 * @template Answer
 * @param {Promise<Answer>} answer
 * @returns {Promise<Answer | Problem>}
 */
export const optional = (answer) =>
  answer.catch((error) => {
    if (error instanceof Problem) return error;
    throw error;
  });
