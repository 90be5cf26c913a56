import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["build", "dist", "bindings/*/generated"] },
  js.configs.recommended,
  { files: ["**/*.{js,cjs,mjs}"], languageOptions: { globals: globals.node } },
  { files: ["test/browser/**", "bench/page/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["**/*.{ts,mts}"],
    extends: [typescript.configs.strict],
    rules: {
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  // AssemblyScript inlines static methods, so its helpers are classes of nothing else.
  { files: ["assembly/**"], rules: { "@typescript-eslint/no-extraneous-class": "off" } },
);
