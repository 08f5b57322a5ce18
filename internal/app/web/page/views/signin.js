// Asks for the token, in place of any view.
import { hasToken } from "../core/api.js";
import { signIn } from "../core/session.js";
import { submitting } from "../parts/basics.js";
import { h } from "../preact/preact.js";

/** @param {Record<string, HTMLInputElement>} fields */
function send({ token }) {
  const typed = token.value;
  token.value = ""; // the form stays if it is refused
  signIn(typed);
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
    h("form", { class: "row", onSubmit: submitting(send) },
      h("input", { id: "token", name: "token", type: "password", "aria-label": "Token", required: true, autocomplete: "current-password" }),
      h("button", { class: "primary" }, "Sign in"))),
});
