import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratchFolder } from "../test/support/package.js";

/** The bytes of limits.ts for each build, as arrays that can be sent to a page. */
export function compilePeak() {
  const file = join(scratchFolder(), "peak.wasm");
  const compile = (features) => {
    const flags = [
      "-O3",
      "--runtime",
      "stub",
      "--enable",
      features,
      "--config",
      "bench/asconfig.json",
      "-o",
      file,
    ];
    execFileSync(
      process.execPath,
      ["node_modules/assemblyscript/bin/asc.js", "bench/limits.ts", ...flags],
      { cwd: root },
    );
    return [...readFileSync(file)];
  };
  return { simd: compile("simd"), fma: compile("simd,relaxed-simd") };
}
