import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist/", "target/", "host/js/generated/", "host/js/types/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    // Tests hand functions to a browser, so they see both worlds.
    files: ["host/js/page/**", "host/js/src/browser/**", "tests/js/**"],
    languageOptions: { globals: { ...globals.browser, ...globals.worker } },
  },
  {
    // A memory is somebody's text: it must never be parsed as markup.
    files: ["host/js/page/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
