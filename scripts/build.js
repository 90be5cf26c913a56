// Builds the package: both Wasm binaries, the modules that embed them, then ESM and CommonJS.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const GENERATED = "bindings/wasm/generated";
const TARGETS = ["simd", "fma"];

function run(tool, ...args) {
  execFileSync(process.execPath, [require.resolve(tool), ...args], { stdio: "inherit" });
}

for (const folder of ["build", "dist", GENERATED]) rmSync(folder, { recursive: true, force: true });

for (const target of TARGETS) run("assemblyscript/bin/asc.js", "--target", target);

mkdirSync(GENERATED, { recursive: true });
const embed = (target) =>
  `export const ${target}: string = "${readFileSync(`build/${target}.wasm`, "base64")}";\n`;
writeFileSync(`${GENERATED}/binaries.ts`, TARGETS.map(embed).join(""));
writeFileSync(`${GENERATED}/kernels.ts`, readFileSync("build/simd.d.ts"));

run("typescript/bin/tsc", "--outDir", "dist/esm");
run(
  "typescript/bin/tsc",
  ...["--outDir", "dist/cjs", "--module", "commonjs", "--moduleResolution", "bundler"],
  ...["--verbatimModuleSyntax", "false"],
);
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs", "sideEffects": false }\n');
