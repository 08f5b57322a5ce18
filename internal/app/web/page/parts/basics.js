// The small pieces that every view is made of.
import * as format from "../core/format.js";
import { here } from "../core/route.js";
import { isExact } from "../core/selection.js";
import { h } from "../preact/preact.js";

/** @import { Problem } from "../core/api.js" */
/** @import { Child } from "../preact/preact.js" */

/** Whether there is room for a column beside the main one. The styles ask the same. */
export const wide = matchMedia("(width > 52rem) and (height > 28rem)");

/** @type {(title: Child, ...children: Child[]) => Child} */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), children);

/** @type {(...children: Child[]) => Child} */
export const quiet = (...children) => h("p", { class: "quiet" }, children);

/**
 * Keeps users' text, which may run from right to left, from reordering what is around it.
 * @param {string} text
 */
export const isolated = (text) => h("bdi", {}, text);

/** @type {(separator: string, children: Child[]) => Child[]} */
export const joined = (separator, children) => children.filter(Boolean).map((child, i) => [i > 0 && separator, child]);

/**
 * Makes a sentence of one of the server's messages, with its `commands` as code.
 * @type {(message: string) => Child[]}
 */
export function prose(message) {
  const start = /^\S*[/:]/.test(message) ? message : message.charAt(0).toUpperCase() + message.slice(1); // a path keeps its case
  const sentence = (/[.?]$/.test(start) ? start : `${start}.`).replace(/(?<= )\d{4}-\d\d-\d\dT[\d:]{8}Z/g, (time) => (isExact(time) ? format.minute(time) : time));
  return sentence.split(/`(termflow [^`]*)`/).map((piece, i) => (i % 2 ? h("code", {}, piece) : piece));
}

/** @param {string[]} [sentences] */
export const notes = (sentences = []) => sentences.map((sentence) => quiet(prose(sentence)));

/** @type {(title: string, message: Child, ...below: Child[]) => Child} */
export const notice = (title, message, ...below) => h("div", { class: "card notice" }, h("h2", {}, title), h("p", {}, message), below);

const headlines = new Map(Object.entries({
  bad_request: "That cannot be looked up",
  not_found: "Not found",
  no_index: "This needs the search index",
  no_corpus: "There is no corpus yet",
  too_large: "That is too long",
  timeout: "That is taking too long",
  offline: "No connection",
}));

/** @param {Problem} problem */
export const trouble = ({ code, message, mayPass }) =>
  h("div", { class: "trouble", role: "alert" },
    h("h3", {}, headlines.get(code) ?? "Something went wrong"), h("p", {}, prose(message)), mayPass && code !== "no_index" && quiet("The page keeps trying."));

/**
 * Draws an answer, or that it is on its way, or why there is none.
 * @template Value
 * @param {import("../core/live.js").Answer<Value>} answer
 * @param {(value: Value) => Child} draw
 * @returns {Child}
 */
export function when({ value, problem }, draw) {
  if (value !== undefined) return draw(value);
  return problem ? trouble(problem) : h("p", { class: "loading" }, "Loading…");
}

/**
 * A number that a link leads to. The heading of the view behind the link begins with the same one.
 * @param {number} n
 */
export const count = (n) => h("span", { class: "count" }, format.count(n));

/** @type {(href: string, n: number, one?: string, many?: string) => Child} */
export const countLink = (href, n, one, many) => h("a", { href }, count(n), one && ` ${format.noun(n, one, many)}`);

/**
 * Gives the style that a bar is drawn with.
 * @type {(value: number, largest: number) => Record<string, string>}
 */
export const share = (value, largest) => ({ "--share": `${(largest > 0 ? (100 * value) / largest : 0).toFixed(1)}%` });

/** @type {(value: number, largest: number) => Child} */
export const bar = (value, largest) => h("span", { class: "bar", "aria-hidden": "true", style: share(value, largest) });

/**
 * A small column chart, of which one column may be picked out.
 * @type {(values: number[], picked?: number) => Child}
 */
export function spark(values, picked) {
  const largest = Math.max(...values);
  return h("span", { class: "spark", "aria-hidden": "true" },
    values.map((value, i) => h("span", { class: picked === undefined || i === picked ? "picked" : "", style: share(value, largest) })));
}

/** @param {{key: string, href: string, label: Child, n?: number}[]} list */
export const chips = (list) =>
  h("div", { class: "chips" }, list.map(({ key, href, label, n }) => h("a", { key, href, class: "chip" }, label, n !== undefined && [" ", count(n)])));

/**
 * A list of links, each with its count and a bar behind it. The end of a long one is folded away.
 * @type {(name: string, list: {key: string, href: string, label: Child, n: number}[]) => Child}
 */
export function tally(name, list) {
  const unfolded = list.length > 10 ? 8 : list.length;
  const largest = Math.max(...list.map(({ n }) => n));
  const rows = list.map(({ key, href, label, n }) => h("li", { key }, h("a", { href, style: share(n, largest) }, h("span", {}, label), " ", count(n))));
  return [h("ul", { class: "tally" }, rows.slice(0, unfolded)), unfolded < rows.length && fold(name, "More", h("ul", { class: "tally" }, rows.slice(unfolded)))];
}

/**
 * Its name is for finding it again after Back or a reload.
 * @type {(name: string, summary: string, ...children: Child[]) => Child}
 */
export const fold = (name, summary, ...children) => h("details", { id: `fold ${name}`, class: "more" }, h("summary", {}, summary), children);

/** @typedef {{label: string, figure: Child, remark?: Child, alarming?: boolean}} Tile */

/** @param {(Tile | false | undefined)[]} list */
export const tiles = (list) =>
  h("dl", { class: "tiles" }, list.map((tile) => tile &&
    h("div", { key: tile.label, class: tile.alarming ? "card alarming" : "card" },
      h("dt", {}, tile.label), h("dd", { class: "figure" }, tile.figure), h("dd", { class: "quiet" }, tile.remark))));

/**
 * A row of links, of which one is in force.
 * @type {(label: string, list: {href: string, label: Child, chosen: boolean}[]) => Child}
 */
export const choices = (label, list) =>
  h("nav", { class: "choices", "aria-label": label }, list.map((choice) => h("a", { href: choice.href, "aria-current": choice.chosen }, choice.label)));

/** @type {(page: number, pages: number) => Child} */
export function pager(page, pages) {
  /** @type {(to: number, label: string) => Child} */
  const turn = (to, label) => (to >= 1 && to <= pages ? h("a", { key: label, class: "button", href: here({ page: to }) }, label) : h("span", {}));
  return (pages > 1 || page > 1) && h("nav", { class: "row spread", "aria-label": "Pages" },
    turn(Math.min(page - 1, pages), "← Previous"), quiet(`Page ${format.count(page)} of ${format.count(pages)}`), turn(page + 1, "Next →"));
}

/**
 * Makes a form act without leaving the page. It is given the form's fields by name.
 * @type {(act: (fields: Record<string, HTMLInputElement>) => unknown) => (event: SubmitEvent) => void}
 */
export const submitting = (act) => (event) => {
  event.preventDefault();
  const fields = /** @type {HTMLInputElement[]} */ ([.../** @type {HTMLFormElement} */ (event.currentTarget).elements]);
  act(Object.fromEntries(fields.map((field) => [field.name, field])));
};

/**
 * Is open on a wide screen, and folded on a narrow one, where it comes before the main column.
 * @type {(names: {id: string, key?: string}, summary: Child, ...children: Child[]) => Child}
 */
export const sidebar = (names, summary, ...children) =>
  h("details", { ...names, class: "sidebar", open: wide.matches }, h("summary", {}, summary), h("div", { class: "stack" }, children));

/**
 * A button that is seen only when the keyboard reaches it.
 * @type {(selector: string, label: string) => Child}
 */
export const skipTo = (selector, label) =>
  h("button", { class: "skip", onClick: () => /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus() }, label);
