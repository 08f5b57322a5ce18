// Where a person is in a document's text, and the part of it that is fetched for that.
//
// The URL's `at` is a byte of the text. The server gives the part that holds it, so the length of the whole costs nothing.
import { need, redraw, want } from "./live.js";
import { current, wholeNumber } from "./route.js";
import { filterWords } from "./selection.js";

/** @import { Piece, Place } from "./answers.js" */
/** @import { Answer } from "./live.js" */
/** @import { Selection } from "./selection.js" */

/**
 * @typedef {object} Reading
 * @property {number | undefined} at
 * @property {string} words those that are marked
 * @property {Answer<Piece>} part
 * @property {Piece} [whole] the same part, once the whole text's matches have been counted
 * @property {Piece} [held] the part as it was, if the document has changed under the reader's eyes
 */

const partBytes = 32768;

/**
 * The part on the screen, and the offset by which it was asked for. Moving within it asks for nothing.
 * @type {{key: string, asked: number, piece: Piece, outdated?: boolean} | undefined}
 */
let shown;

/** Lets go of the part on the screen, so that the document is shown as it is now. */
export function showLatest() {
  if (shown) shown.outdated = true;
  redraw();
}

addEventListener("hashchange", () => {
  if (current().view !== "document") shown = undefined;
});

/** @type {(selection: Selection, id: string) => Reading} */
export function reading(selection, id) {
  const { parameters } = current();
  const find = parameters.get("find");
  const query = find ? { id, q: `"${find.replaceAll('"', " ")}"`, match: "all" } : { id, q: `${selection.q} ${filterWords(selection)}`.trim(), match: selection.match || "best" };
  if (parameters.has("at")) return readAt(query, wholeNumber("at", 0));
  const start = fetched(query, 0);
  const first = start.part.value?.matches[0];
  return first ? readAt(query, first.start, 0) : readAt(query, start.whole?.next?.start);
}

/** @typedef {{id: string, q: string, match: string}} Query */

/** @type {(query: Query, at: number) => Pick<Reading, "part" | "whole">} */
function fetched(query, at) {
  const parameters = { ...query, at, size: partBytes };
  const part = need("text", { ...parameters, quick: true });
  if (query.q && part.problem?.code === "bad_request") return fetched({ ...query, q: "" }, at); // such as a symbol, which no text is said to have
  const isAll = part.value?.from === 0 && part.value.to === part.value.size;
  return { part, whole: isAll || !query.q ? part.value : part.value && want("text", parameters).value };
}

/** @type {(query: Query, at: number | undefined, offset?: number) => Reading} */
function readAt(query, at, offset = at ?? 0) {
  const key = JSON.stringify(query);
  const kept = shown?.key === key && shown.piece.from <= offset && offset < shown.piece.to ? shown : undefined;
  const asked = kept?.asked ?? offset;
  const { part, whole } = fetched(query, asked);
  if (kept && !kept.outdated && part.value && part.value.revision !== kept.piece.revision) return { at, words: query.q, part, held: kept.piece };
  shown = part.value && { key, asked, piece: part.value };
  return { at, words: query.q, part, whole };
}

/**
 * Gives the match at an offset, with those that touch it. The words of "garbage collection" are one stop for Next.
 * @type {(matches: Place[], at: number | undefined) => Place[]}
 */
export function runAt(matches, at = -1) {
  let first = matches.findIndex(({ start, end }) => start <= at && at < end);
  if (first < 0) return [];
  let last = first;
  /** @param {number} i */
  const touchesNext = (i) => matches[i + 1]?.start - matches[i]?.end <= 1;
  while (touchesNext(first - 1)) first--;
  while (touchesNext(last)) last++;
  return matches.slice(first, last + 1);
}
