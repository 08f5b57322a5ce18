// A view's whole state is in the URL's fragment, so every view can be shared,
// and the page works under any path that a proxy gives it.

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Parameters */

/** @type {(parameters: Parameters) => string} */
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

/** @type {(view: string, parameters: Parameters) => string} */
export const link = (view, parameters) => `#/${view}${queryString(parameters)}`;

export function current() {
  // The release's links name a word by `term`, which is a filter in every other view.
  const [view, ...query] = location.hash.replace(/^#\/?/, "").replace(/^term\?term=([^&]*)&label=([^&]*)$/, "term?stem=$2|$1").split("?");
  return { view: view || "overview", parameters: new URLSearchParams(query.join("?")) };
}

/**
 * Links to the current view with some parameters changed.
 * @param {Parameters} changes
 */
export function here(changes) {
  const { view, parameters } = current();
  return link(view, { ...Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)])), ...changes });
}

/**
 * Reads a whole number of the URL, such as a page's.
 * @type {(name: string, least: number) => number}
 */
export const wholeNumber = (name, least) => Math.max(least, Math.trunc(Number(current().parameters.get(name))) || 0);

/** @param {string} fragment */
export function go(fragment) {
  location.hash = fragment;
}

/**
 * Moves within a view, so that Back still leaves it.
 * @param {string} fragment
 */
export function move(fragment) {
  history.replaceState(null, "", fragment);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
