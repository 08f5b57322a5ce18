// One document: its keywords, its neighbours and how it begins.
import { ask, optional, Problem } from "./api.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { card, chips, gauge, hit, keywordCards, prose, quiet } from "./parts.js";
import { link } from "./route.js";

/** @import { Answers } from "./api.js" */

const topKeywords = 15;
const neighbours = 8;

/** @type {import("./route.js").View} */
export async function documentView(parameters, signal) {
  const id = parameters.get("id") ?? "";
  // Keywords come from the topics and the rest from the index, so either may be missing.
  const [keywords, indexed, similar] = await Promise.all([
    optional(ask("keywords", { id, top: topKeywords }, signal)),
    optional(ask("document", { id }, signal)),
    optional(ask("similar", { id, limit: neighbours }, signal)),
  ]);
  const detail = indexed instanceof Problem ? null : indexed;
  const known = detail ?? keywords;
  if (known instanceof Problem) throw known;
  const title = known.title || format.place(id);
  const facts = [format.language(known.language), detail && `${format.bytes(detail.size)} of text`, detail?.time && format.day(detail.time)];
  const type = known.type ? [h("a", { href: link("search", { type: known.type }) }, known.type.toUpperCase()), " · "] : [];
  return {
    title,
    content: [
      h("div", { class: "stack tight" },
        h("h1", { dir: "auto" }, title),
        quiet(breadcrumb(known.id ?? id), " · ", ...type, facts.filter(Boolean).join(" · ")),
        detail && metadataChips(detail.metadata)),
      h("div", { class: "columns halves" },
        h("div", { class: "stack" },
          keywords instanceof Problem ? card("Keywords", quiet(prose(keywords.message))) : keywordCards(keywords),
          detail?.excerpt && card("How it begins", h("p", { class: "excerpt", dir: "auto", tabindex: "0" }, detail.excerpt.replace(/\n\s*\n/g, "\n\n")))),
        card("Similar documents", similarList(similar))),
    ],
  };
}

/**
 * Links each folder of an id to the documents in it.
 * @param {string} id
 */
function breadcrumb(id) {
  const shown = format.place(id);
  let prefix = id.slice(0, id.length - shown.length);
  return shown.split(/(?<=\/)(?!\/)/).map((part) => {
    prefix += part;
    return part.endsWith("/") ? h("a", { href: link("search", { source: prefix }) }, part) : part;
  });
}

/**
 * Flattens metadata into the NAME=VALUE pairs that filter on it.
 * @param {unknown} value
 * @param {string} name
 * @returns {[string, string][]}
 */
function pairs(value, name) {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((element) => pairs(element, name));
  if (typeof value !== "object") return [[name, String(value)]];
  return Object.entries(value).flatMap(([inner, element]) => pairs(element, name ? `${name}.${inner}` : inner));
}

/** @param {Record<string, unknown>} metadata */
function metadataChips(metadata) {
  const all = pairs(metadata, "");
  return all.length > 0 && h("div", { class: "chips metadata" }, all.map(([name, value]) =>
    h("a", { class: "chip", href: link("search", { metadata: `${name}=${value}` }) }, `${name}: ${value}`)));
}

/** @param {Answers["similar"] | Problem} similar */
function similarList(similar) {
  if (similar instanceof Problem) return quiet(similar.code === "not_found" ? "It is still being indexed." : prose(similar.message));
  if (similar.hits.length === 0) return quiet("No other document shares a word with this one.");
  return h("ol", { class: "hits compact similar" }, similar.hits.map((neighbour) =>
    hit(neighbour, gauge(format.percent(neighbour.score), neighbour.score, 1), chips(neighbour.shared.slice(0, 5)))));
}
