// Keeps a person's place: through a redraw, and through Back, Forward and reload.
//
// The browser's own restoring comes before the answers do, when the page is still too short to scroll.

/** @typedef {{scroll: number, open: string[], link?: string | null}} Place */

/** The key in sessionStorage of this entry of the history. */
let key = "";
/**
 * Set until the view has been brought to where it belongs. It holds the saved place, if this is a return.
 * @type {{saved: Place | null} | undefined}
 */
let arriving;

function save() {
  if (arriving) return;
  const open = [...document.querySelectorAll("details[open][id]")].map((details) => details.id);
  sessionStorage.setItem(key, JSON.stringify({ scroll: scrollY, open, link: document.activeElement?.getAttribute("href") }));
}

export function trackPlace() {
  history.scrollRestoration = "manual";
  for (const event of ["scroll", "click", "toggle"]) addEventListener(event, save, { capture: true, passive: true });
  // Whoever has begun to read must not be moved by an answer that comes late.
  for (const event of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(event, () => (arriving = undefined), { capture: true, passive: true });
  }
}

/** Begins a visit to the current URL. */
export function arrive() {
  key = history.state ?? `termflow.place.${Math.random()}`;
  history.replaceState(key, "");
  arriving = { saved: JSON.parse(sessionStorage.getItem(key) ?? "null") };
}

/**
 * Is called after each redraw. A first visit goes to the view's #here or to its top, and a return to where it was left.
 * @param {boolean} complete whether all that the view wants has come
 */
export function settle(complete) {
  if (!arriving) return;
  const { saved } = arriving;
  const target = document.getElementById("here");
  if (saved) restore(saved);
  else if (target) reveal(target);
  else scrollTo(0, 0);
  if (complete) arriving = undefined;
}

/** @param {Place} place */
function restore({ scroll, open, link }) {
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  [...document.querySelectorAll("a")].find((a) => a.closest("main") && a.getAttribute("href") === link)?.focus({ preventScroll: true });
  scrollTo(0, scroll);
}

/**
 * Leaves the page still if a match is already in plain view.
 * @param {HTMLElement} target
 */
function reveal(target) {
  const { top } = target.getBoundingClientRect();
  if (target.localName !== "mark") {
    target.scrollIntoView();
    target.focus({ preventScroll: true }); // or the space bar would press the button that led here again
  } else if (top < 0.2 * innerHeight || top > 0.85 * innerHeight) {
    target.scrollIntoView({ block: "center" });
  }
}

/**
 * Changes the page. When a list is reordered its items are moved, and a browser takes the focus and the selected text from what is moved.
 * @param {() => void} change
 */
export function undisturbed(change) {
  const focused = document.activeElement;
  const selected = getSelection();
  const range = selected?.type === "Range" && !focused?.matches("input, textarea") ? new StaticRange(selected.getRangeAt(0)) : undefined;
  const text = String(selected);
  change();
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (range && String(selected) !== text && holds(range.startContainer, range.startOffset) && holds(range.endContainer, range.endOffset)) {
    selected?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  }
}

/** @type {(node: Node, offset: number) => boolean} */
const holds = (node, offset) => node.isConnected && offset <= (node instanceof Text ? node.length : node.childNodes.length);
