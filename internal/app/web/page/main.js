// Shows the view that the URL names, and keeps it current as the corpus changes.
import { hasToken, Problem, signIn } from "./api.js";
import { documentView } from "./document.js";
import { byID, h, onSubmit, present } from "./dom.js";
import * as format from "./format.js";
import { condition, follow } from "./monitor.js";
import { prose } from "./parts.js";
import { pipelineView } from "./pipeline.js";
import { current, go, link } from "./route.js";
import { readQuery, searchView } from "./search.js";
import { termView } from "./term.js";
import { textView } from "./text.js";
import { trendingView } from "./trending.js";

/** @import { Drawing } from "./route.js" */

const views = new Map(Object.entries({
  search: searchView, document: documentView, term: termView, trending: trendingView, text: textView, pipeline: pipelineView,
}));

const headlines = new Map(Object.entries({
  bad_request: "That cannot be looked up",
  not_found: "Not found",
  no_index: "There is no search index yet",
  no_corpus: "There is no corpus yet",
  timeout: "That took too long",
  offline: "No connection",
}));

const main = byID("main");
const queryBox = /** @type {HTMLInputElement} */ (byID("query"));
let loading = new AbortController();
let failed = false;

/** @param {string} code */
const mayPass = (code) => !["bad_request", "not_found", "unauthorized"].includes(code);

/**
 * Fetches and draws the current view, or its error. Gives null if another has begun since.
 * @returns {Promise<Drawing | null>}
 */
async function draw() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const { view, parameters } = current();
  const show = views.get(view) ?? (() => Promise.reject(new Problem("not_found", "there is no such view; choose one above")));
  const outcome = await show(parameters, signal).catch((error) => (error instanceof Problem ? error : new Problem("internal", String(error))));
  if (signal.aborted) return null;
  failed = outcome instanceof Problem && mayPass(outcome.code);
  return outcome instanceof Problem ? trouble(outcome) : outcome;
}

/**
 * @param {Problem} problem
 * @returns {Drawing}
 */
function trouble({ code, message }) {
  if (code === "unauthorized") return { title: "Sign in", content: [tokenForm()] };
  const title = headlines.get(code) ?? "Something went wrong";
  const retry = mayPass(code) && onSubmit(h("form", {}, h("button", {}, "Try again")), navigate);
  return { title, content: [h("div", { class: "card notice", role: "alert" }, h("h1", {}, title), h("p", {}, prose(message)), retry)] };
}

function tokenForm() {
  const input = h("input", { id: "token", type: "password", "aria-label": "Token", required: "", autocomplete: "current-password" });
  return h("div", { class: "card notice" },
    h("h1", {}, "Sign in"),
    h("p", { class: hasToken() && "bad" }, hasToken() ? "That token was not accepted." : "This server needs the token that it was started with."),
    onSubmit(h("form", { class: "row" }, input, h("button", { class: "primary" }, "Sign in")), () => {
      signIn(input.value);
      void navigate();
    }));
}

async function navigate() {
  const { view, parameters } = current();
  queryBox.value = view === "search" ? (parameters.get("q") ?? "") : "";
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.ariaCurrent = tab.getAttribute("data-view") === view ? "page" : null;
  }
  main.ariaBusy = "true";
  if (main.querySelector("noscript")) main.replaceChildren(h("p", { class: "notice" }, "Loading…"));
  const first = !byID("announcer").textContent;
  const drawing = await draw();
  if (!drawing) return;
  document.title = `${drawing.title} · termflow`;
  main.replaceChildren(...present(drawing.content));
  main.ariaBusy = "false";
  byID("announcer").textContent = main.querySelector("h1, h3")?.textContent ?? drawing.title;
  scrollTo(0, 0);
  if (document.activeElement !== queryBox) (document.getElementById("token") ?? (first ? null : main))?.focus({ preventScroll: true });
}

// A person who is typing, or has selected some text, is left undisturbed.
const occupied = () => main.ariaBusy === "true" || main.querySelector("input:focus") !== null || getSelection()?.type === "Range";

/** Redraws the view in place if it has changed, keeping the focus on the same link. */
async function refresh() {
  if (occupied() || current().view === "text") return;
  const drawing = await draw();
  if (!drawing || occupied()) return;
  const fresh = h("div", {}, drawing.content).childNodes;
  if (fresh.length === main.childNodes.length && [...fresh].every((node, i) => node.isEqualNode(main.childNodes[i]))) return;
  const focused = main.querySelector("a:focus")?.getAttribute("href");
  document.title = `${drawing.title} · termflow`;
  main.replaceChildren(...fresh);
  [...main.querySelectorAll("a")].find((a) => a.getAttribute("href") === focused)?.focus({ preventScroll: true });
}

// An index shows a write a moment after the pipeline has counted it as done.
const refreshesPerChange = 3;
let progress = "";
let refreshesDue = 0;

/** @param {import("./monitor.js").Status | Problem} status */
async function report(status) {
  if (status instanceof Problem) {
    byID("pulse").className = status.code === "unauthorized" ? "dot" : "dot broken";
    byID("summary").textContent = status.code === "offline" ? "No connection" : "";
    if (current().view === "pipeline" && status.code !== "unauthorized") await refresh();
    return;
  }
  const { kind, label } = condition(status);
  byID("pulse").className = `dot ${kind}`;
  byID("summary").textContent = `${format.plural(status.documents, "document")} · ${label}`;
  const latest = JSON.stringify([status.epoch, status.stages.map((stage) => stage.done)]);
  if (latest !== progress) refreshesDue = progress ? refreshesPerChange : 1;
  progress = latest;
  if (refreshesDue > 0 || failed || current().view === "pipeline") await refresh();
  if (!occupied()) refreshesDue = Math.max(0, refreshesDue - 1);
}

onSubmit(byID("search"), () => {
  const { view, parameters } = current();
  go(link("search", { ...(view === "search" ? readQuery(parameters) : {}), q: queryBox.value.trim() }));
});
byID("skip").addEventListener("click", () => main.focus());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || document.activeElement?.matches("input, textarea")) return;
  event.preventDefault();
  queryBox.focus();
  queryBox.select();
});
addEventListener("hashchange", navigate);
void navigate();
void follow(report);
