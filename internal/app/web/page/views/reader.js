// One document: its text, with its keywords and its neighbours beside it.
import { saveOriginal } from "../core/api.js";
import * as format from "../core/format.js";
import { need, want } from "../core/live.js";
import { reading } from "../core/reading.js";
import { link } from "../core/route.js";
import { documentsLink, readerLink, withValue } from "../core/selection.js";
import { card, chips, fold, isolated, joined, notice, prose, quiet, sidebar, submitting, trouble, when } from "../parts/basics.js";
import { keywordCard } from "../parts/keywords.js";
import { fileName, path, titleOf } from "../parts/paths.js";
import { textCard } from "../parts/text.js";
import { h } from "../preact/preact.js";

/** @import { Piece, State } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const topKeywords = 10;
const neighbours = 6;
const shownMetadata = 12;

/** @type {import("../parts/frame.js").View} */
export function readerView(selection, parameters) {
  const id = parameters.get("id") ?? "";
  const text = reading(selection, id);
  const { value: piece, problem } = text.part;
  const title = titleOf(piece ?? { id });
  if (problem?.code === "not_found") {
    return { title, key: id, content: [h("div", { class: "stack tight" }, h("h1", {}, isolated(title)), quiet(path(id))), absence(selection, id)] };
  }
  return {
    title,
    key: id,
    content: [
      h("div", { class: "stack tight" }, h("h1", {}, isolated(title)), piece && facts(selection, piece)),
      h("div", { class: "columns reader" },
        sidebar({ id: "beside" }, "Keywords and similar documents",
          when(want("keywords", { id, top: topKeywords }), (explanation) => keywordCard(selection, explanation)),
          piece && similar(selection, id)),
        when(text.part, (part) => textCard(text, text.held ?? part))),
    ],
  };
}

/** @type {(selection: Selection, piece: Piece) => Child} */
function facts(selection, { id, type, language, time, size, pages, metadata }) {
  /** @type {(field: string, value: string, label: string) => Child} */
  const filter = (field, value, label) => value && h("a", { href: documentsLink(withValue(selection, field, value)) }, label);
  const tags = pairs(metadata, "").filter(([, value]) => value.trim()).map(([name, value], i) =>
    ({ key: String(i), href: documentsLink(withValue(selection, `metadata.${name}`, value)), label: [h("small", {}, isolated(name)), " ", isolated(format.brief(value))] }));
  return [
    h("div", { class: "row spread" },
      quiet(joined(" · ", [
        time && format.minute(time), path(id, selection), filter("type", type, type.toUpperCase()), filter("language", language, format.language(language)),
        pages > 0 ? format.plural(pages, "page") : `${format.bytes(size)} of text`,
      ])),
      /^(file|s3):\/\//.test(id) && original(id)),
    tags.length > 0 && h("div", { class: "metadata" },
      chips(tags.slice(0, shownMetadata)),
      tags.length > shownMetadata && fold("metadata", "More", chips(tags.slice(shownMetadata)))),
  ];
}

/**
 * Flattens metadata into the names and values that filter on it.
 * @type {(value: unknown, name: string) => [string, string][]}
 */
function pairs(value, name) {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((element) => pairs(element, name));
  if (typeof value !== "object") return [[name, String(value)]];
  return Object.entries(value).flatMap(([inner, element]) => pairs(element, name ? `${name}.${inner}` : inner));
}

/** @param {string} id */
function original(id) {
  const save = submitting(async ({ outcome }) => {
    outcome.value = "Fetching…";
    const problem = await saveOriginal(id, fileName(id));
    outcome.value = problem ? `It cannot be had: ${problem.message}.` : "";
  });
  return h("form", { class: "row", onSubmit: save },
    h("output", { name: "outcome", class: "quiet" }),
    h("button", { title: fileName(id) }, id.includes("#row=") ? "Download the file it is in" : "Download the original"));
}

/** @type {(selection: Selection, id: string) => Child} */
const similar = (selection, id) =>
  card("Similar documents", when(want("similar", { id, limit: neighbours }), ({ hits }) => (hits.length === 0
    ? quiet("No other document shares a word with this one.")
    : h("ol", { class: "list compact similar" }, hits.map((other) =>
      h("li", { key: other.id },
        h("div", { class: "hit-head" },
          h("h3", {}, h("a", { href: readerLink(selection, other.id), title: other.id }, isolated(titleOf(other)))),
          h("span", { class: "gauge", title: "How alike their words are" }, format.percent(other.score))),
        quiet(joined(", ", other.shared.slice(0, 4).map(({ word }) => isolated(word))))))))));

/**
 * Says why the index does not have a document.
 * @type {(selection: Selection, id: string) => Child}
 */
function absence(selection, id) {
  const { value, problem } = need("state", { id });
  if (!value) return problem && trouble(problem);
  const [title, message] = explain(value);
  return notice(title, prose(message), h("p", { class: "row" },
    h("a", { class: "button", href: documentsLink(selection) }, "Documents"), h("a", { class: "button", href: link("pipeline", selection) }, "Pipeline")));
}

/** @type {(state: State) => [title: string, message: string]} */
function explain({ state, stage, reason }) {
  switch (state) {
    case "deleted": return ["This document was deleted", "it has left the corpus, and comes back here if it is loaded again"];
    case "failed": return ["This document failed", `the ${stage} could not use it: ${reason}`];
    case "skipped": return ["This file was skipped", reason ?? "it has no text to read"];
    case "unknown": return ["There is no such document", "the corpus has no record of this id. Check the link; hidden files, and those that a source's filters leave out, are never read"];
    case "loaded": if (reason) return ["This file is not one document", reason];
  }
  return ["This document is on its way", reason ?? "it appears here as soon as it is indexed"];
}
