import { readFileSync } from "node:fs";
import fc from "fast-check";

// Stand in for a runtime without relaxed SIMD, which recent versions of Node cannot be made into.
if (process.env.GRAMFIT_TEST_BUILD === "simd") {
  // Files may share a process, and this runs before each.
  const validate = (globalThis.nativeValidate ??= WebAssembly.validate);
  WebAssembly.validate = (bytes) =>
    validate(bytes) && !readFileSync("build/fma.core.wasm").equals(bytes);
}

// To search further: GRAMFIT_TEST_SEED=2 GRAMFIT_TEST_RUNS=1000 npx vitest run
fc.configureGlobal({
  seed: Number(process.env.GRAMFIT_TEST_SEED ?? 1),
  numRuns: Number(
    process.env.GRAMFIT_TEST_RUNS ?? (process.env.GRAMFIT_TEST_FULL === "1" ? 40 : 20),
  ),
  endOnFailure: true,
});
