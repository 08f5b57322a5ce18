// A document's text, a part at a time, with the tools that move through it.
import { ask, Problem } from "../core/api.js";
import * as format from "../core/format.js";
import { runAt, showLatest } from "../core/reading.js";
import { current, here, move } from "../core/route.js";
import { h } from "../preact/preact.js";
import { isolated, joined, quiet, submitting, wide } from "./basics.js";
import { markedText } from "./marked.js";
import { titleOf } from "./paths.js";

/** @import { Piece, Place } from "../core/answers.js" */
/** @import { Reading } from "../core/reading.js" */
/** @import { Child } from "../preact/preact.js" */

/** About the bytes of text that fill a screen. A longer text scrolls its heading away, and is worth searching in. */
export const screenful = 1500;

/** @param {number} at */
const moveTo = (at) => move(here({ at }));

/**
 * Leaves some of a button's words to screen readers on a phone, where the tools would take a third row.
 * @param {string} words
 */
const roomy = (words) => h("span", { class: wide.matches ? "" : "unseen" }, words);

/**
 * Stays in the order of the Tab key when it has nowhere to lead, so that the focus is not lost at the last match.
 * @type {(label: Child, at: number | undefined, shortcut?: string) => Child}
 */
const step = (label, at, shortcut) =>
  h("button", { "aria-disabled": at === undefined, "aria-keyshortcuts": shortcut, title: shortcut && `Or press ${shortcut}`, onClick: () => at !== undefined && moveTo(at) }, label);

/** @type {(text: Reading, piece: Piece) => Child} */
export function textCard(text, piece) {
  const run = runAt(piece.matches, text.at);
  const extent = `${format.percent(piece.from / piece.size)} to ${format.percent(piece.to / piece.size)} of ${format.bytes(piece.size)}`;
  return h("article", { class: "card sheet" },
    tools(text, piece, run),
    piece.from > 0 && h("div", { class: "row spread onward" }, step("↑ Earlier", piece.from - 1), quiet(extent)),
    piece.size > 0 ? markedText(piece, text.at, run) : quiet("It has no text."),
    piece.to < piece.size && h("div", { class: "row spread onward" }, step("↓ Read on", piece.to), quiet(extent)),
    text.held && h("p", { class: "row spread changed", role: "status" },
      "This document has changed since you opened it.", h("button", { class: "primary", onClick: showLatest }, "Show it as it is now")));
}

/** @type {(text: Reading, piece: Piece, run: Place[]) => Child} */
function tools(text, piece, run) {
  const isLong = piece.size > screenful || piece.pages > 1;
  const page = piece.page_starts.findLast(({ start }) => start <= (text.at ?? 0))?.page ?? piece.page;
  return (isLong || text.words !== "") && h("div", { class: "stack tight tools" },
    isLong && h("div", { class: "row" },
      quiet(joined(" · ", [page && `Page ${format.count(page)}`, isolated(titleOf(piece))])), piece.pages > 1 && pageForm(piece)),
    h("div", { class: "row spread" }, text.words && matchTools(text, piece.matches, run), isLong && findForm()));
}

/** @type {(text: Reading, matches: Place[], run: Place[]) => Child} */
function matchTools({ at = 0, whole, held }, matches, run) {
  if (whole?.total_matches === 0) return h("p", { class: "matches" }, "The words are not in its text.");
  const previous = matches.findLast(({ start }) => start < (run[0]?.start ?? at)) ?? whole?.previous;
  const next = matches.find(({ start }) => start >= (run.at(-1)?.end ?? at)) ?? whole?.next;
  return h("div", { class: "row matches", role: "group", "aria-label": "Matches" },
    step(["↑", roomy(" Previous")], previous?.start, "p"), step(["↓", roomy(" Next")], next?.start, "n"),
    h("span", { role: "status" }, whole ? position(whole, matches.indexOf(run[0]), run.length) : !held && "Counting…"));
}

/** @type {(whole: Piece, index: number, length: number) => string} */
function position({ matches_before: before, total_matches: total }, index, length) {
  if (length === 0) return format.plural(total, "match", "matches");
  return `${[...new Set([before + index + 1, before + index + length])].map(format.count).join("–")} of ${format.count(total)}`;
}

/** Marks other words than the search's. The browser's own search would see only one part. */
function findForm() {
  const marked = current().parameters.get("find") ?? "";
  const find = submitting(({ words }) => {
    words.blur(); // so that n and p work
    move(here({ find: words.value.trim(), at: "" }));
  });
  return h("form", { key: marked, onSubmit: find },
    h("input", { name: "words", type: "search", dir: "auto", defaultValue: marked, "aria-label": "Find in this document", placeholder: "Find in it" }));
}

/** @param {Piece} piece */
function pageForm({ id, pages }) {
  const turn = submitting(async ({ page }) => {
    const start = await ask("text", { id, page: page.valueAsNumber, size: 1 });
    if (start instanceof Problem) return; // the view itself says if the server or the document has gone
    page.value = "";
    moveTo(start.from);
  });
  return h("form", { class: "row", onSubmit: turn },
    h("input", { name: "page", type: "number", min: 1, max: pages, required: true, "aria-label": `Page, of ${pages}`, placeholder: `1–${pages}` }),
    h("button", {}, "Go", roomy(" to page")));
}
