// Builds elements. Strings only ever become text nodes and attribute values,
// so nothing that a document or a query holds can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | false | undefined>} attributes
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string") element.setAttribute(name, value);
  }
  element.append(...present(children.flat()));
  return element;
}

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
export function present(children) {
  return children.flatMap((child) => (child ? [child] : []));
}

/**
 * Gives an element the --share that bars are drawn with.
 * @template {HTMLElement} Element
 * @param {Element} element
 * @param {number} value
 * @param {number} largest
 * @returns {Element}
 */
export function share(element, value, largest) {
  element.style.setProperty("--share", `${(largest > 0 ? (100 * value) / largest : 0).toFixed(1)}%`);
  return element;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byID(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Makes a form act without leaving the page.
 * @param {HTMLElement} form
 * @param {() => void} act
 * @returns {HTMLElement}
 */
export function onSubmit(form, act) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
  return form;
}
