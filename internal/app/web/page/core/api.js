// The client of the API that openapi.json describes, and the token that it sends.
import { queryString } from "./route.js";

/** @import { Answers } from "./answers.js" */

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

  /** Whether asking again may succeed though nothing in the corpus has changed. */
  get mayPass() {
    return !["bad_request", "not_found", "too_large"].includes(this.code);
  }
}

export const offline = new Problem("offline", "the server does not answer; check that termflow is still running");

/** Has the "unauthorized" event, for a 401 on any route. */
export const refusals = new EventTarget();

/**
 * Keeps a token until the tab is closed.
 * @param {string} token
 */
export const keepToken = (token) => sessionStorage.setItem(tokenKey, token.replace(/[^!-~]/g, "")); // a header can carry nothing else

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;

/** @type {(route: string, parameters: import("./route.js").Parameters, signal?: AbortSignal, body?: string) => Promise<Response>} */
async function request(route, parameters, signal, body) {
  const token = sessionStorage.getItem(tokenKey);
  const response = await fetch(`api/v1/${route}${queryString(parameters)}`, {
    method: body === undefined ? "GET" : "POST", headers: token ? { Authorization: `Bearer ${token}` } : {}, body, signal,
  });
  if (response.ok) return response;
  if (response.status === 401 && token === sessionStorage.getItem(tokenKey)) refusals.dispatchEvent(new Event("unauthorized"));
  if (response.status === 431) throw new Problem("bad_request", "the query is too long; shorten it");
  const answer = await response.json().catch(() => null); // a proxy answers in its own way
  throw new Problem(answer?.error?.code ?? "unavailable", answer?.error?.message ?? `the server answered ${response.status}`);
}

/** @param {unknown} error */
const asProblem = (error) => (error instanceof Problem ? error : offline);

/**
 * Keeps as text a number that JavaScript would write differently, such as 1.50 in metadata, whose filter needs it as written.
 * @type {(name: string, value: unknown, context?: {source?: string}) => unknown}
 */
const keepSpelling = (_, value, context) => (typeof value === "number" && context?.source && context.source !== String(value) ? context.source : value);

/**
 * Gives an end to a period that has none, since it reaches past the year 9999. Spreadsheets have such dates for "never".
 * @type {(name: string, value: any) => unknown}
 */
const closePeriod = (_, value) => (value?.since && !value.until ? { ...value, until: "9999-12-31T23:59:59.999Z" } : value);

/** @type {Partial<Record<keyof Answers, typeof keepSpelling>>} */
const revivers = { text: keepSpelling, timeline: closePeriod, spikes: closePeriod, distinctive: closePeriod };

/**
 * The server would take each request with a query for a search that a person has made. Only searchlog.js knows which are.
 * @type {Partial<Record<keyof Answers, import("./route.js").Parameters>>}
 */
const defaults = { search: { log: false } };

/**
 * @template {keyof Answers} Route
 * @param {Route} route
 * @param {import("./route.js").Parameters} parameters
 * @param {AbortSignal} [signal]
 * @param {string} [body] a text to post
 * @returns {Promise<Answers[Route] | Problem>}
 */
export const ask = (route, parameters, signal, body) =>
  request(route, { ...defaults[route], ...parameters }, signal, body)
    .then(async (response) => JSON.parse(await response.text(), revivers[route]))
    .catch(asProblem);

/**
 * Saves a document's file. A plain link could neither send the token nor say why there is no file.
 * @type {(id: string, name: string) => Promise<Problem | undefined>}
 */
export async function saveOriginal(id, name) {
  const file = await request("original", { id }).then((response) => response.blob()).catch(asProblem);
  if (file instanceof Problem) return file;
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
  return undefined;
}
