import { defineConfig } from "vitest/config";

// The tests run the built package. All run on the plain SIMD binary, and the second binary differs only in its multiply-adds.
const EVERY = ["test/**/*.test.ts"];

// These do not depend on the binary.
const ONE_BUILD = [
  "test/{files,cli,present}/**",
  "test/**/{bundle,docs,links,oracle,types}.test.ts",
];

// These measure the kernels' rounding, so even a quick run has them on both. A full run has all the others too.
const ROUNDING = [
  "test/core/{dd-panel,expression,wasm}.test.ts",
  "test/linalg/*.test.ts",
  "test/api/reference*.test.ts",
  "test/design/bases.test.ts",
  "test/solvers/{accuracy,shortcuts,small,unrefined}.test.ts",
];

// These are slow for their sizes or their many processes, and are left to a full run.
const HEAVY = [
  "test/cli/cluster.test.ts",
  "test/files/{csv,parquet}-threads.test.ts",
  "test/solvers/sparse-large.test.ts",
  "test/api/types.test.ts",
];
const full = process.env.GRAMFIT_TEST_FULL === "1";

// Most of a short file's time would go to compiling the engine again, so files share a process. These need
// one that has started no workers and grown no memory, or would fill its heap.
const FRESH = [
  "test/runtime/parallel.test.ts",
  "test/passes/faults.test.ts",
  "test/solvers/sparse-large.test.ts",
];

const relaxedByDefault = parseInt(process.versions.node) >= 21;

const project = (name, build, { exclude = [], ...options }) => ({
  test: {
    name,
    execArgv: build === "fma" && !relaxedByDefault ? ["--experimental-wasm-relaxed-simd"] : [],
    setupFiles: ["test/support/setup.ts"],
    // No test makes a connection, and reading certificates slows the start of every Node that one runs.
    env: { GRAMFIT_TEST_BUILD: build, NODE_EXTRA_CA_CERTS: "" },
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 120_000,
    exclude: full ? exclude : [...exclude, ...HEAVY],
    ...options,
  },
});

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      project("simd", "simd", { include: EVERY, exclude: FRESH, isolate: full }),
      project("simd-fresh", "simd", { include: FRESH }),
      project("fma", "fma", {
        include: full ? EVERY : ROUNDING,
        exclude: ONE_BUILD,
        isolate: full,
      }),
    ],
  },
});
