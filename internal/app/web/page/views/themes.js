// What a selection's documents are about.
import * as format from "../core/format.js";
import { need } from "../core/live.js";
import { here, link, wholeNumber } from "../core/route.js";
import { asked, documentsLink, readerLink } from "../core/selection.js";
import { bar, choices, isolated, joined, notes, quiet, when } from "../parts/basics.js";
import { documentCount, heading } from "../parts/filters.js";
import { titleOf } from "../parts/paths.js";
import { h } from "../preact/preact.js";

/** @import { Theme, Themes } from "../core/answers.js" */
/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const counts = [0, 4, 8, 16, 32];
const namingWords = 3;
const smallestSplit = 6;

/** @type {import("../parts/frame.js").View} */
export function themesView(selection) {
  const chosen = wholeNumber("count", 0);
  return {
    title: "Themes",
    content: [
      heading(selection, "Themes", choices("How many themes", counts.map((count) =>
        ({ href: here({ count: count || "" }), label: count > 0 ? format.count(count) : "Automatic", chosen: count === chosen })))),
      when(need("themes", { ...asked(selection), count: chosen || "" }), (answer) => themeCards(selection, answer)),
    ],
  };
}

/** @type {(selection: Selection, answer: Themes) => Child} */
const themeCards = (selection, { documents, themes, notes: sentences }) => [
  documents > 0 && quiet("What ", documentCount(selection, documents), ` ${format.noun(documents, "is", "are")} about.`),
  h("ol", { class: "themes" }, themes.map((theme) => themeCard({ ...selection, theme: theme.filter }, theme, documents))),
  notes(sentences.filter((sentence) => !sentence.startsWith("Theme 0"))), // which has a card
];

/** @type {(within: Selection, theme: Theme, all: number) => Child} */
const themeCard = (within, { words, size, examples }, all) =>
  h("li", { key: words[0], class: "card stack tight" },
    h("h3", {}, h("a", { href: documentsLink(within) }, words.length > 0 ? joined(", ", words.slice(0, namingWords).map(isolated)) : "None of the others")),
    h("p", {}, words.length > 0 ? joined(", ", words.slice(namingWords).map(isolated)) : "These have no word of any theme."),
    h("p", { class: "gauge" }, bar(size, all), documentCount(within, size), size >= smallestSplit && [" · ", h("a", { href: link("themes", within) }, "Look inside")]),
    h("ul", { class: "examples" }, examples.filter((example, i) => examples.findIndex(({ title }) => title === example.title) === i).map((example) =>
      h("li", { key: example.id }, h("a", { href: readerLink(within, example.id) }, isolated(titleOf(example)))))));
