// Tells a server that keeps a search log of each search that a person makes, and of the hits that they open.
//
// One search takes many requests: for pages, facets, counts and refreshes. All of them say log=false, except the one that is sent from here.
import { ask, Problem } from "./api.js";
import { insist, need } from "./live.js";
import { monitor } from "./monitor.js";

/** @import { Results } from "./answers.js" */
/** @import { Parameters } from "./route.js" */
/** @import { Selection } from "./selection.js" */

/**
 * @typedef {object} Search
 * @property {string} q
 * @property {Promise<Results | Problem>} [sending]
 * @property {{at: number, id?: string}} [logged] when it was answered, and with which id if the server keeps a log
 */

const tabKey = "termflow.tab";
const searchKey = "termflow.search";
// The joiner takes no opening for an older search.
const lifetime = 30 * 60e3;

/** @type {Search | undefined} */
let latest;

/** @param {Search} [search] */
const isOver = (search) => search?.logged !== undefined && Date.now() - search.logged.at > lifetime;

/** Only a person's own step ends a search, or a page that is left open would log one every half hour. */
function expire() {
  if (isOver(latest)) latest = undefined;
}

addEventListener("hashchange", expire);

/**
 * Has a query logged when its hits are next shown, even if it is the last one again.
 * @param {string} q
 */
export function beginSearch(q) {
  latest = { q };
}

/**
 * Continues the tab's last search, which outlasts a reload, or begins another.
 * @type {(q: string) => Search}
 */
function searchFor(q) {
  if (latest?.q === q) return latest;
  /** @type {Search | null} */
  const kept = JSON.parse(sessionStorage.getItem(searchKey) ?? "null");
  latest = kept?.q === q && !isOver(kept) ? kept : { q };
  return latest;
}

function tab() {
  const id = sessionStorage.getItem(tabKey) ?? crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID needs HTTPS
  sessionStorage.setItem(tabKey, id);
  return id;
}

/**
 * Is never aborted, since nobody could tell then whether the server had logged it.
 * @type {(search: Search, parameters: Parameters) => Promise<Results | Problem>}
 */
function log(search, parameters) {
  search.sending ??= ask("search", { ...parameters, log: true, tab: tab() }).then((outcome) => {
    search.sending = undefined;
    if (outcome instanceof Problem) return outcome;
    search.logged = { at: Date.now(), id: outcome.search_id };
    if (search === latest) sessionStorage.setItem(searchKey, JSON.stringify(search));
    return outcome;
  });
  return search.sending;
}

/**
 * Hits may be on the screen before their search has an id, or long after. Opening one of those is coming back to the search.
 * @type {(shown: Search, parameters: Parameters, hit: Opening) => Promise<void>}
 */
async function logOpening(shown, parameters, hit) {
  expire();
  const search = isOver(shown) ? searchFor(shown.q) : shown;
  if (!search.logged) await log(search, parameters);
  if (search.logged?.id) await ask("opening", { search: search.logged.id, ...hit }, undefined, "");
}

/** @typedef {{rank: number, id: string}} Opening */

/**
 * Needs a selection's hits as a person's search. The request that fetches them logs it too, if that is still to be done.
 * @type {(selection: Selection, parameters: Parameters) => {found: import("./live.js").Answer<Results>, opened?: (hit: Opening) => void}}
 */
export function searching({ q, unlogged }, parameters) {
  const found = need("search", parameters);
  if (!q || unlogged || monitor.status?.search_log === false) return { found };
  const search = searchFor(q);
  if (!search.logged && !search.sending) insist(found, () => log(search, parameters));
  return { found, opened: (hit) => void logOpening(search, parameters, hit) };
}
