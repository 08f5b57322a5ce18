// What surrounds every view: the search box, the tabs, and the warnings that the page is out of date or incomplete.
import { hasToken } from "../core/api.js";
import * as format from "../core/format.js";
import { redraw, trails, whyStale } from "../core/live.js";
import { chain, condition, joiner, monitor } from "../core/monitor.js";
import { current, go, link } from "../core/route.js";
import { beginSearch } from "../core/searchlog.js";
import { isSignedOut, signOut } from "../core/session.js";
import { h } from "../preact/preact.js";
import { prose, skipTo, submitting } from "./basics.js";

/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

/**
 * A page's key tells it from others of its view, whose fields and folds it must not inherit.
 * @typedef {{title: string, content: Child, key?: string}} Page
 * @typedef {(selection: Selection, parameters: URLSearchParams) => Page} View
 */

const tabs = Object.entries({
  overview: "Overview", search: "Documents", themes: "Themes", distinctive: "Distinctive", trending: "Trends", duplicates: "Duplicates",
  text: "Score a text", searches: "Searches", pipeline: "Pipeline",
});
/** A search stays in these views. From any other it leads to the documents. */
const searchable = ["themes", "distinctive", "trending", "duplicates"];

export const searchBox = () => /** @type {HTMLInputElement} */ (document.getElementById("query"));

/** @type {(selection: Selection, page: Page) => Child} */
export const frame = (selection, { title, content, key = "" }) => [
  skipTo("main", "Skip to the content"),
  h("header", { class: "masthead" },
    h("div", { class: "masthead-inner" },
      h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "termflow"),
      searchForm(selection),
      hasToken() && !isSignedOut() && h("button", { class: "plain", onClick: signOut }, "Sign out"),
      tabBar(selection))),
  h("main", { key: `${current().view} ${key}`, tabIndex: -1 }, content),
  h("p", { class: "unseen", role: "status" }, title),
  h("footer", {}, h("span", {}, isSignedOut() ? "Signed out" : condition().label), h("a", { href: "api/v1/openapi.json" }, "API description")),
  !isSignedOut() && (warning() ?? backlog()),
];

/** @param {Selection} selection */
function searchForm(selection) {
  const { view, parameters } = current();
  /** @param {string} q */
  function searchFor(q) {
    const target = link(searchable.includes(view) ? view : "search", { ...selection, q, unlogged: "", by: parameters.get("by") });
    beginSearch(q);
    if (target === location.hash) redraw();
    else go(target);
  }
  return h("form", { id: "search", role: "search", onSubmit: submitting(({ q }) => searchFor(q.value.trim())) },
    h("input", {
      id: "query", name: "q", type: "search", defaultValue: selection.q, dir: "auto", autocomplete: "off", spellcheck: false,
      "aria-label": "Search the documents", "aria-keyshortcuts": "/", placeholder: 'Search words or "a phrase"',
      onSearch: () => selection.q && !searchBox().value && searchFor(""), // the box's own button has cleared it
    }),
    h("kbd", { "aria-hidden": "true" }, "/"));
}

/** @param {Selection} selection */
function tabBar(selection) {
  const { kind, label } = condition();
  const hasLog = monitor.status?.search_log || joiner();
  return h("nav", { "aria-label": "Views" }, tabs.filter(([view]) => view !== "searches" || hasLog).map(([view, name]) =>
    h("a", { key: view, href: link(view, selection), "aria-current": view === current().view && "page" },
      view === "pipeline" && !isSignedOut() && h("span", { class: `dot ${kind}`, title: label }), name)));
}

// These two float, so that their coming and going moves nothing.

function warning() {
  const problem = monitor.problem ?? whyStale();
  if (!problem || problem.code === "no_corpus") return null;
  const age = monitor.problem && monitor.heard ? `What you see is from ${monitor.heard.toLocaleTimeString("en-GB", { timeZoneName: "short" })}.` : "What you see may be out of date.";
  return h("p", { class: "outage", role: "alert" }, h("strong", {}, prose(problem.message)), ` ${age} The page keeps trying.`);
}

function backlog() {
  const worthShowing = 10; // a trickle of changes would make it flicker
  const { objects = { done: 0, total: 0 } } = monitor.status ?? {};
  const waiting = chain().reduce((sum, { lag }) => sum + lag, 0);
  if (waiting < worthShowing) return trails() && h("p", { class: "backlog" }, "Some of this is from before the last change, and is being worked out again.");
  return h("p", { class: "backlog" },
    h("strong", {}, `${condition().label}: ${format.count(objects.done)} of ${format.plural(objects.total, "file")} read, ${format.plural(waiting, "record")} waiting.`),
    " Until that is done, the views are incomplete.");
}
