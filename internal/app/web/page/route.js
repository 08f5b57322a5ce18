// A view's whole state is in the URL's fragment, so every view can be shared,
// and the page works under any path that a proxy gives it.

/** @typedef {Record<string, string | number | string[] | null | undefined>} Parameters */

/**
 * A view fetches what it shows, and draws it.
 * @typedef {{title: string, content: import("./dom.js").Child[]}} Drawing
 * @typedef {(parameters: URLSearchParams, signal: AbortSignal) => Promise<Drawing>} View
 */

/** @param {Parameters} parameters */
export function queryString(parameters) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values ?? ""].flat()) {
      if (value !== "") query.append(name, String(value));
    }
  }
  const text = query.toString();
  return text && `?${text}`;
}

/**
 * @param {string} view
 * @param {Parameters} parameters
 */
export const link = (view, parameters) => `#/${view}${queryString(parameters)}`;

export function current() {
  const [view, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: view || "search", parameters: new URLSearchParams(query.join("?")) };
}

/**
 * Shows a view, afresh if it is the current one.
 * @param {string} fragment
 */
export function go(fragment) {
  if (fragment === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = fragment;
}
