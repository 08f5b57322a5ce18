// Asks for the token in place of any view, once any route has answered 401.
import { hasToken, keepToken, session } from "../core/api.js";
import { forgetAnswers, redraw } from "../core/live.js";
import { follow } from "../core/monitor.js";
import { arrive } from "../core/place.js";
import { submitting } from "../parts/basics.js";
import { h } from "../preact/preact.js";

let signedOut = false;

export const isSignedOut = () => signedOut;

session.addEventListener("unauthorized", () => {
  if (signedOut) return;
  signedOut = true;
  forgetAnswers();
  redraw();
  document.getElementById("token")?.focus();
});

/** Leaves nothing of the corpus or of a pasted text in the tab. */
export function signOut() {
  sessionStorage.clear();
  location.reload();
}

/** @param {Record<string, HTMLInputElement>} fields */
function signIn({ token }) {
  keepToken(token.value);
  signedOut = false;
  void follow();
  arrive();
  redraw();
}

/** @returns {import("../parts/frame.js").Page} */
export const signInView = () => ({
  title: "Sign in",
  key: "sign in",
  content: h("div", { class: "card notice" },
    h("h1", {}, "Sign in"),
    hasToken()
      ? h("p", { class: "bad", role: "alert" }, "That token was not accepted. The server may have been given another.")
      : h("p", {}, "This server needs the token that it was started with."),
    h("form", { class: "row", onSubmit: submitting(signIn) },
      h("input", { id: "token", name: "token", type: "password", "aria-label": "Token", required: true, autocomplete: "current-password" }),
      h("button", { class: "primary" }, "Sign in"))),
});
