import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "benchsweep-demo", ".benchsweep"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    // These are joined into one script, and tsc checks the names that they share.
    files: ["report/assets/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
