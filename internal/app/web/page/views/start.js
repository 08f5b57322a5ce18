// Says how to begin, in place of any view, while there is no corpus.
import { prose, quiet } from "../parts/basics.js";
import { h } from "../preact/preact.js";

const ways = [
  ["A folder of PDFs, Office files, mail or text", "termflow run ~/papers --phrases"],
  ["The same, kept current as files change", "termflow run ~/papers --watch"],
  ["An S3 bucket", "termflow run s3://reports/2026"],
  ["The rows of a table", "termflow run reviews.csv --text-field body"],
];

/** @type {(problem: import("../core/api.js").Problem) => import("../parts/frame.js").Page} */
export const startView = (problem) => ({
  title: "How to start",
  key: "start",
  content: h("div", { class: "card stack start" },
    h("h1", {}, "There is no corpus yet"),
    h("p", {}, "Load some documents from a terminal, with the same ", h("code", {}, "--data"), " or ", h("code", {}, "--brokers"), " as this server. They appear here as they come."),
    h("dl", { class: "stack tight" }, ways.map(([what, command]) => [h("dt", {}, what), h("dd", {}, h("code", {}, command))])),
    quiet(prose(problem.message))),
});
