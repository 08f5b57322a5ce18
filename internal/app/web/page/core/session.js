// Whether the page must ask for the token, which it must once any route has answered 401.
import { keepToken, refusals } from "./api.js";
import { forgetAnswers, redraw } from "./live.js";
import { follow } from "./monitor.js";

let signedOut = false;

export const isSignedOut = () => signedOut;

refusals.addEventListener("unauthorized", () => {
  if (signedOut) return;
  signedOut = true;
  forgetAnswers();
  redraw();
  document.getElementById("token")?.focus();
});

/** @param {string} token */
export function signIn(token) {
  keepToken(token);
  signedOut = false;
  void follow();
  dispatchEvent(new HashChangeEvent("hashchange")); // as if the view had just been chosen
}

/** Leaves nothing of the corpus or of a pasted text in the tab. */
export function signOut() {
  sessionStorage.clear();
  location.reload();
}
