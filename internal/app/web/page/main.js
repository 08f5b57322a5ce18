// Draws the view that the URL names, and draws it again whenever an answer comes.
import { fetching, lacksNeeded, lacksWanted } from "./core/live.js";
import { follow, monitor, revisions } from "./core/monitor.js";
import { arrive, settle, trackPlace, undisturbed } from "./core/place.js";
import { current } from "./core/route.js";
import { readSelection } from "./core/selection.js";
import { isSignedOut } from "./core/session.js";
import { notice, wide } from "./parts/basics.js";
import { frame, searchBox } from "./parts/frame.js";
import { render } from "./preact/preact.js";
import { distinctiveView } from "./views/distinctive.js";
import { duplicatesView } from "./views/duplicates.js";
import { failuresView, skippedView } from "./views/omissions.js";
import { overviewView } from "./views/overview.js";
import { pipelineView } from "./views/pipeline.js";
import { readerView } from "./views/reader.js";
import { scoreView } from "./views/score.js";
import { searchView } from "./views/search.js";
import { searchesView } from "./views/searches.js";
import { signInView } from "./views/signin.js";
import { startView } from "./views/start.js";
import { termView } from "./views/term.js";
import { themesView } from "./views/themes.js";
import { trendsView } from "./views/trends.js";

/** @import { View } from "./parts/frame.js" */

/** @type {Map<string, View>} */
const views = new Map(Object.entries({
  overview: overviewView, search: searchView, themes: themesView, distinctive: distinctiveView, trending: trendsView, duplicates: duplicatesView,
  document: readerView, term: termView, text: scoreView, searches: searchesView, pipeline: pipelineView, skipped: skippedView, failures: failuresView,
}));

/** @type {View} */
const unknownView = () => ({ title: "Not found", content: notice("There is no such view", "Choose one above.") });

// The last view stays this long while the next one loads, so that a quick answer shows no empty page first.
const grace = 300;

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
/** When the URL changed, until its view is shown. */
let leftAt = -grace;

function describe() {
  const { view, parameters } = current();
  const selection = readSelection(parameters);
  if (isSignedOut()) return { selection, page: signInView() };
  if (monitor.problem?.code === "no_corpus") return { selection, page: startView(monitor.problem) };
  try {
    return { selection, page: (views.get(view) ?? unknownView)(selection, parameters) };
  } catch (error) {
    reportError(error); // the last view would otherwise stay, and pass for this one
    return { selection, page: { title: "Error", content: notice("This view cannot be drawn", String(error)) } };
  }
}

function draw() {
  const { selection, page } = fetching(describe, revisions());
  const main = document.querySelector("main");
  if (main && lacksNeeded() && performance.now() < leftAt + grace) {
    main.ariaBusy = "true";
    return;
  }
  document.title = `${page.title} · termflow`;
  undisturbed(() => render(frame(selection, page), app));
  showLoading();
  settle(!lacksWanted());
}

function showLoading() {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  main.ariaBusy = String(lacksWanted());
  // The link that was followed has gone, and the keyboard would start again from the top of the page.
  if (leftAt > 0 && document.activeElement === document.body) main.focus({ preventScroll: true });
  leftAt = -grace;
}

function navigate() {
  leftAt = performance.now();
  arrive();
  draw();
  searchBox().value = readSelection(current().parameters).q;
  setTimeout(draw, grace + 1);
}

/**
 * Works the control that names a key in its aria-keyshortcuts.
 * @param {KeyboardEvent} event
 */
function useShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.activeElement?.matches("input, textarea, select")) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) {
    control.focus();
    control.select();
  } else {
    control.click();
  }
}

addEventListener("keydown", useShortcut);
addEventListener("hashchange", navigate);
addEventListener("redraw", draw);
wide.addEventListener("change", draw);
trackPlace();
void follow();
arrive();
draw();
