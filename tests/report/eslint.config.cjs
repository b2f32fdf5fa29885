// ESLint for the page's scripts. .ci/run shows how to install and run it.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const js = require("@eslint/js");
const globals = require("globals");

const FOLDER = "memprof/report/assets/scripts";
const folder = path.join(__dirname, "../..", FOLDER);
const scripts = fs
  .readdirSync(folder)
  .map((name) => ({ name, text: fs.readFileSync(path.join(folder, name), "utf8") }));

const declaredIn = ({ text }) =>
  Array.from(text.matchAll(/^(?:const|class|(?:async )?function) (\w+)/gm), ([, name]) => name);

// The scripts share one scope. Each may use what the others declare, and declare none of it again.
function configOf(script) {
  const others = scripts.filter((other) => other !== script);
  const shared = others.flatMap(declaredIn).map((name) => [name, "readonly"]);
  const isUsedElsewhere = (name) => others.some(({ text }) => RegExp(`\\b${name}\\b`).test(text));
  const exported = declaredIn(script).filter(isUsedElsewhere);
  return {
    files: [`${FOLDER}/${script.name}`],
    languageOptions: {
      ecmaVersion: 2022,
      sourceType: "script",
      globals: { ...globals.browser, d3: "readonly", ...Object.fromEntries(shared) },
    },
    rules: {
      ...js.configs.recommended.rules,
      "no-unused-vars": ["error", { varsIgnorePattern: `^(${exported.join("|")})$` }],
      "no-var": "error",
      "prefer-const": "error",
      eqeqeq: "error",
      strict: ["error", "global"],
      // Names from a profile must only ever become text.
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "html"].map((property) => ({
          property,
        })),
      ],
    },
  };
}

module.exports = scripts.map(configOf);
