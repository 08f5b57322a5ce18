// `make lint-web` installs these modules outside the checkout and sets NODE_PATH.
const js = require("@eslint/js");
const globals = require("globals");

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc", "write", "writeln", "dangerouslySetInnerHTML"];

module.exports = [
  { ignores: ["page/preact/"] },
  js.configs.recommended,
  {
    files: ["page/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property, message: "Text must never become markup." }))],
    },
  },
];
