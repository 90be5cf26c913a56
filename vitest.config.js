import { defineConfig } from "vitest/config";

// These do not depend on the binary, so they run on one.
const ONE_BUILD = ["test/{files,cli,present}/**", "test/**/{bundle,oracle,types}.test.ts"];

// The tests run the built package, once on each Wasm binary.
const project = (build, execArgv) => ({
  test: {
    name: build,
    execArgv,
    include: ["test/**/*.test.ts"],
    exclude: build === "simd" ? [] : ONE_BUILD,
    setupFiles: ["test/support/setup.ts"],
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
