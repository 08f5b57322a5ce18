// A document's text, a part at a time, with its matches and its pages.
//
// The URL's `at` is the byte that a person is at. The server gives the part that holds it, so the length of the whole costs nothing.
import { ask, Problem } from "../core/api.js";
import * as format from "../core/format.js";
import { need, want } from "../core/live.js";
import { current, here, move, wholeNumber } from "../core/route.js";
import { filterWords } from "../core/selection.js";
import { h } from "../preact/preact.js";
import { isolated, joined, quiet, submitting, wide } from "./basics.js";
import { titleOf } from "./paths.js";

/** @import { Piece, Place } from "../core/answers.js" */
/** @import { Answer } from "../core/live.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

/**
 * @typedef {object} Reading
 * @property {number | undefined} at
 * @property {boolean} marked whether there are words to look for
 * @property {Answer<Piece>} part
 * @property {Piece} [whole] the same part, once the whole text's matches have been counted
 */

const partBytes = 32768;
/** A longer text scrolls its heading out of sight, so the tools repeat it. */
const screenful = 1000;
/** A long line that ends within a sentence. On a phone it has wrapped already, so its break would only make the text ragged. */
const brokenLine = /\n(?<=.{45}\n)(?=\p{Ll})/gu;

/**
 * The part on the screen, and the offset by which it was asked for. Moving within it asks for nothing.
 * @type {{piece: Piece, id: string, asked: number} | undefined}
 */
let shown;

/** @type {(selection: Selection, id: string) => Reading} */
export function reading(selection, id) {
  const q = `${selection.q} ${filterWords(selection)}`.trim();
  /** @type {(at: number | undefined) => Reading} */
  function readAt(at) {
    const offset = at ?? 0;
    const asked = shown?.id === id && shown.piece.from <= offset && offset < shown.piece.to ? shown.asked : offset;
    const parameters = { id, q, match: selection.match || "best", at: asked, size: partBytes };
    const part = need("text", { ...parameters, quick: true });
    if (part.value) shown = { piece: part.value, id, asked };
    const isAll = part.value?.from === 0 && part.value.to === part.value.size;
    return { at, marked: q !== "", part, whole: isAll || !q ? part.value : want("text", parameters).value };
  }
  if (current().parameters.has("at")) return readAt(wholeNumber("at", 0));
  shown = undefined;
  const start = readAt(undefined);
  const first = start.part.value?.matches[0] ?? start.whole?.next;
  return first ? readAt(first.start) : start;
}

/** @param {number} at */
const moveTo = (at) => move(here({ at }));

/**
 * Stays in the order of the Tab key when it has nowhere to lead, so that the focus is not lost at the last match.
 * @type {(label: string, at: number | undefined, shortcut?: string) => Child}
 */
const step = (label, at, shortcut) =>
  h("button", { "aria-disabled": at === undefined, "aria-keyshortcuts": shortcut, title: shortcut && `Or press ${shortcut}`, onClick: () => at !== undefined && moveTo(at) }, label);

/** @type {(text: Reading, piece: Piece) => Child} */
export function textCard(text, piece) {
  const run = runAt(piece.matches, text.at);
  const page = run[0]?.page;
  const extent = `${format.percent(piece.from / piece.size)} to ${format.percent(piece.to / piece.size)} of ${format.bytes(piece.size)}`;
  return h("article", { class: "card sheet" },
    (text.marked || piece.pages > 1) && h("div", { class: "row spread tools" },
      text.marked && matchTools(text, piece.matches, run),
      quiet(joined(" · ", [page && `match on page ${format.count(page)}`, piece.size > screenful && isolated(titleOf(piece))])),
      piece.pages > 1 && pageForm(piece)),
    piece.from > 0 && h("div", { class: "row spread onward" }, step("↑ Earlier", piece.from - 1), quiet(extent)),
    piece.size > 0 ? h("div", { key: piece.from, class: "text" }, marked(piece, text.at, run)) : quiet("It has no text."),
    piece.to < piece.size && h("div", { class: "row spread onward" }, step("↓ Read on", piece.to), quiet(extent)));
}

/**
 * Gives the match at an offset, with those that touch it. The words of "garbage collection" are one stop for Next.
 * @type {(matches: Place[], at: number | undefined) => Place[]}
 */
function runAt(matches, at = -1) {
  let first = matches.findIndex(({ start, end }) => start <= at && at < end);
  if (first < 0) return [];
  let last = first;
  /** @param {number} i */
  const touchesNext = (i) => matches[i + 1]?.start - matches[i]?.end <= 1;
  while (touchesNext(first - 1)) first--;
  while (touchesNext(last)) last++;
  return matches.slice(first, last + 1);
}

/** @type {(text: Reading, matches: Place[], run: Place[]) => Child} */
function matchTools({ at = 0, whole }, matches, run) {
  if (whole?.total_matches === 0) return h("p", {}, "The words are not in its text.");
  const previous = matches.findLast(({ start }) => start < (run[0]?.start ?? at)) ?? whole?.previous;
  const next = matches.find(({ start }) => start >= (run.at(-1)?.end ?? at)) ?? whole?.next;
  return h("div", { class: "row matches", role: "group", "aria-label": "Matches" },
    step("↑ Previous", previous?.start, "p"), step("↓ Next", next?.start, "n"),
    h("span", { role: "status" }, whole ? position(whole, matches.indexOf(run[0]), run.length) : "Counting…"));
}

/** @type {(whole: Piece, index: number, length: number) => string} */
function position({ matches_before: before, total_matches: total }, index, length) {
  if (length === 0) return format.plural(total, "match", "matches");
  return `${[...new Set([before + index + 1, before + index + length])].map(format.count).join("–")} of ${format.count(total)}`;
}

/** @param {Piece} piece */
function pageForm({ id, pages }) {
  const turn = submitting(async ({ page }) => {
    const start = await ask("text", { id, page: page.valueAsNumber, size: 1 });
    if (!(start instanceof Problem)) moveTo(start.from); // the view itself says if the server or the document has gone
  });
  return h("form", { class: "row", onSubmit: turn },
    h("input", { name: "page", type: "number", min: 1, max: pages, required: true, "aria-label": `Page, of ${pages}`, placeholder: `1–${pages}` }),
    h("button", {}, "Go to page"));
}

/**
 * Cuts a part's text wherever a match or a page begins or ends. The offsets count bytes of UTF-8.
 * @type {(piece: Piece, at: number | undefined, run: Place[]) => Child[]}
 */
function marked({ text, from, to, matches, page_starts: pageStarts, pages }, at, run) {
  const bytes = new TextEncoder().encode(wide.matches ? text : text.replace(brokenLine, " "));
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const ends = new Map(matches.map(({ start, end }) => [start, Math.min(end, to)]));
  const pageAt = new Map(pageStarts.map(({ start, page }) => [start, page]));
  const cuts = [...new Set([from, to, ...ends.keys(), ...ends.values(), ...pageAt.keys()])].sort((a, b) => a - b);
  const anchor = at === to - 1 && !ends.has(at) ? to : cuts.findLast((cut) => cut <= (at ?? -1)); // "Earlier" leads to a part's end
  let markedUntil = from;
  return cuts.map((cut, i) => {
    const words = decoder.decode(bytes.subarray(cut - from, (cuts[i + 1] ?? to) - from));
    markedUntil = ends.get(cut) ?? markedUntil;
    const isMatch = cut < markedUntil;
    const page = pages > 1 && pageAt.get(cut);
    return [
      cut === anchor && !isMatch && h("span", { id: "here" }),
      page && h("span", { class: "page-start", "data-page": `Page ${format.count(page)} of ${format.count(pages)}` }),
      isMatch ? h("mark", { id: cut === anchor ? "here" : undefined, class: cut >= run[0]?.start && cut < run[run.length - 1].end ? "current" : undefined }, words) : words,
    ];
  });
}
