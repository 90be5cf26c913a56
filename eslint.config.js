import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// Lowest first. Each imports only from itself and from those before it.
const LAYERS = [
  "core",
  "linalg",
  "data",
  "design",
  "passes",
  "solvers",
  "inference",
  "runtime",
  "api",
];

const ONLY_CORE = "Only core/ calls kernels. Give this one a typed operation on panels there.";

const forbid = (files, ...patterns) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns }] },
});
const within = (folders) => `^(\\.\\./)+(${folders.join("|")})/`;

const layering = [
  ...LAYERS.map((layer, k) =>
    forbid(
      [`bindings/${layer}/**`],
      {
        regex: `${within([...LAYERS.slice(k + 1), "files", "present", "cli"])}|^(\\.\\./)+index\\.js$`,
        message: "A layer imports only from those below it. See docs/architecture.md.",
      },
      { regex: "/core/workspace\\.js$", importNames: ["kernels", "extension"], message: ONLY_CORE },
      { regex: "/core/generated/", message: ONLY_CORE },
    ),
  ),
  forbid(["bindings/cli/**"], { regex: within(LAYERS), message: "Use the public API." }),
  forbid(["bindings/{files,present}/**"], {
    regex: within([...LAYERS, "cli"]),
    message: "Use the public API.",
  }),
];

export default defineConfig(
  { ignores: ["build", "dist", "bindings/*/generated"] },
  js.configs.recommended,
  { files: ["**/*.{js,cjs,mjs}"], languageOptions: { globals: globals.node } },
  { files: ["test/browser/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["**/*.{ts,mts}"],
    extends: [typescript.configs.strict],
    rules: {
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  ...layering,
  // Tests are not type-checked, so the linter has to find their undefined names.
  {
    files: ["test/**/*.ts"],
    languageOptions: { globals: globals.node },
    rules: {
      "no-undef": "error",
      "@typescript-eslint/explicit-function-return-type": "off",
      "@typescript-eslint/no-extraneous-class": ["error", { allowConstructorOnly: true }],
      "@typescript-eslint/no-unused-vars": [
        "error",
        { argsIgnorePattern: "^_", ignoreRestSiblings: true },
      ],
    },
  },
  // AssemblyScript inlines static methods, so its helpers are classes of nothing else.
  { files: ["assembly/**"], rules: { "@typescript-eslint/no-extraneous-class": "off" } },
);
