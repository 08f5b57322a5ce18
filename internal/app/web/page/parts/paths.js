// Shows an id as a path.
import { monitor } from "../core/monitor.js";
import { documentsLink, withValue } from "../core/selection.js";
import { h } from "../preact/preact.js";
import { isolated } from "./basics.js";

/** @import { Selection } from "../core/selection.js" */
/** @import { Child } from "../preact/preact.js" */

const rowMark = "#row=";

/**
 * Gives the start of an id that tells nothing: the folders above all the sources.
 * @param {string} id
 */
function commonStart(id) {
  const parents = (monitor.status?.sources ?? []).map((source) => source.replace(/[^/]+\/?$/, ""));
  let common = parents[0] ?? "";
  while (!parents.every((parent) => parent.startsWith(common))) common = common.replace(/[^/]*\/$/, "");
  return [common, "file://"].find((start) => start.startsWith("file://") && id.startsWith(start) && id.length > start.length + 1) ?? "";
}

/** @param {string} id */
export const fileName = (id) => id.split(rowMark)[0].replace(/^.*\//s, "");

/** @param {{id: string, title?: string}} header */
export const titleOf = ({ id, title }) => (title || id.replace(/^.*\/(?=.)/s, "")).replace(rowMark, " › ");

/**
 * Each name is isolated, so that the path runs from left to right whichever way its names do.
 * With a selection, each folder narrows it.
 * @type {(id: string, selection?: Selection) => Child}
 */
export function path(id, selection) {
  const [object, ...row] = id.split(rowMark);
  let prefix = commonStart(object);
  const names = object.slice(prefix.length).split(/(?<=\/)(?!\/)/).map((name) => {
    prefix += name;
    if (!name.endsWith("/")) return name.split(/(?=\.\w{1,5}$)/).map(isolated); // its extension stays at the right
    const folder = [isolated(name.slice(0, -1)), "/"];
    return selection && !name.endsWith("://") && name !== "/" ? h("a", { href: documentsLink(withValue(selection, "folder", prefix)) }, folder) : folder;
  });
  const inner = row.join(rowMark).split("/").map((name, i) => [i > 0 ? "/" : " › ", isolated(name)]);
  return h("span", { class: "path", dir: "ltr", title: id }, names, row.length > 0 && inner);
}
