// A part of a text with its matches and its pages, and the way back from the screen to an offset in it.
import * as format from "../core/format.js";
import { redraw } from "../core/live.js";
import { here } from "../core/route.js";
import { h } from "../preact/preact.js";
import { wide } from "./basics.js";

/** @import { Piece, Place } from "../core/answers.js" */
/** @import { Child } from "../preact/preact.js" */

/** A long line that ends within a sentence. Where it has wrapped already, its break would only make the text ragged. */
const brokenLine = /\n(?<=.{45}[\p{L},]\n)(?=\p{Ll})/gu;
/** In these the breaks are the page's or the editor's. In others, such as a log, they may matter, and go only on a phone. */
const flowing = ["pdf", "md"];
/** The text is cut about this often, after a space if it has any, so that any place in it has an element to scroll to. */
const stretchBytes = 300;
/** A tab alone can be next to nothing wide, and run the cells 11 and 121 together. */
const cellGap = "  \t";
const spaces = [..." \n"].map((space) => space.charCodeAt(0));

/**
 * Lists the offsets at which an element begins. They count bytes of UTF-8.
 * @type {(piece: Piece, bytes: Uint8Array) => number[]}
 */
function cutsOf({ from, to, matches, page_starts: pageStarts }, bytes) {
  const stretches = [from];
  bytes.forEach((byte, i) => {
    const length = from + i - stretches[stretches.length - 1];
    const beginsCharacter = byte >> 6 !== 0b10;
    if (length >= stretchBytes && (spaces.includes(bytes[i - 1]) || (length >= 2 * stretchBytes && beginsCharacter))) stretches.push(from + i);
  });
  const free = stretches.filter((cut) => !matches.some(({ start, end }) => start < cut && cut < end));
  const cuts = [...free, ...matches.flatMap(({ start, end }) => [start, end]), ...pageStarts.map(({ start }) => start)];
  return [...new Set([from, ...cuts])].filter((cut) => cut < to).sort((a, b) => a - b);
}

/** @type {(piece: Piece, at: number | undefined, run: Place[]) => Child} */
export function markedText(piece, at, run) {
  const { text, type, from, to, matches, page_starts: pageStarts, pages } = piece;
  const bytes = new TextEncoder().encode(flowing.includes(type) || !wide.matches ? text.replace(brokenLine, " ") : text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const cuts = cutsOf(piece, bytes);
  const ends = new Map(matches.map(({ start, end }) => [start, end]));
  const pageAt = new Map(pageStarts.map(({ start, page }) => [start, page]));
  const anchor = cuts.findLast((cut) => cut <= (at ?? -1) && (cut > 0 || ends.has(0))); // the very start is shown with its heading
  let markedUntil = from;
  return h("div", { key: from, class: "text", lang: piece.language }, cuts.map((cut, i) => {
    markedUntil = ends.get(cut) ?? markedUntil;
    const page = pages > 1 && pageAt.get(cut);
    const properties = {
      "data-at": cut, ...(cut === anchor && { id: "here", tabIndex: -1 }), class: run.some(({ start, end }) => start <= cut && cut < end) ? "current" : undefined,
    };
    return [
      page && h("span", { class: "page-start", "data-page": `Page ${format.count(page)} of ${format.count(pages)}` }),
      h(cut < markedUntil ? "mark" : "span", properties, decoder.decode(bytes.subarray(cut - from, (cuts[i + 1] ?? to) - from)).replaceAll("\t", cellGap)),
    ];
  }));
}

/** Once a person has scrolled away from their place, the top of the screen becomes it: for Next, and for a copy of the URL. */
function followScrolling() {
  const text = document.querySelector(".text");
  const top = Math.max(0, document.querySelector(".tools")?.getBoundingClientRect().bottom ?? 0);
  const place = document.getElementById("here")?.getBoundingClientRect();
  if (!text || (place ? place.bottom > top && place.top < innerHeight : scrollY === 0)) return;
  const first = [...text.querySelectorAll("span[data-at]")].find((stretch) => stretch.getBoundingClientRect().bottom > top);
  if (!first) return;
  history.replaceState(history.state, "", here({ at: first.getAttribute("data-at") }));
  redraw();
}

let scrolling = 0;
addEventListener("scroll", () => {
  const stillFor = 100;
  clearTimeout(scrolling);
  scrolling = setTimeout(followScrolling, stillFor);
}, { passive: true });
// The part on the screen is about to be replaced, and says nothing of the new place.
addEventListener("hashchange", () => clearTimeout(scrolling));
