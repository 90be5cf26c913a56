import { defineConfig } from "vitest/config";

// Reading files does not depend on the binary.
const READERS = ["test/{cells,cli,csv,formats,header,rows,threads}.test.js"];

// The tests run the built package, once on each Wasm binary.
const project = (build, execArgv) => ({
  test: {
    name: build,
    execArgv,
    include: ["test/**/*.test.js"],
    exclude: build === "simd" ? [] : READERS,
    setupFiles: ["test/support/setup.js"],
    env: { GRAMFIT_TEST_BUILD: build },
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 120_000,
  },
});

const relaxedByDefault = parseInt(process.versions.node) >= 21;

export default defineConfig({
  test: {
    projects: [
      project("simd", []),
      project("fma", relaxedByDefault ? [] : ["--experimental-wasm-relaxed-simd"]),
    ],
  },
});
