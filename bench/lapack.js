import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

export const require = createRequire(import.meta.url);
export const lapackSource = readFileSync(require.resolve("emlapack/asmjs.js"), "utf8");
