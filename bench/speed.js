// npm run bench [-- --chromium --chart FILE 1e6x16 …]: time and accuracy beside other solvers, on one thread.

import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { chart } from "./chart.js";
import { inChromium } from "./chromium.js";
import { contest } from "./contest.js";
import { lapackSource, require } from "./lapack.js";
import { describeNumpy, numpy } from "./native.js";
import { compilePeak } from "./peak.js";
import { loadLapack } from "./peers.js";
import { describeMachine, printTable } from "./report.js";

// Each with its algorithm's flops per row as a multiple of m(m + 3), whatever the code really does.
const SOLVERS = {
  auto: ["gramfit, default", 1],
  cholesky: ['gramfit, "cholesky"', 1],
  qr: ['gramfit, "qr"', 2],
  loop: ["plain loop, normal equations", 1],
  mlMatrix: ["ml-matrix, normal equations", 1],
  numpyTs: ["numpy-ts, normal equations", 1],
  dgels: ["emlapack (asm.js), dgels", 2],
  lstsq: ["native NumPy, lstsq", 2],
  normal: ["native NumPy, F.T @ F", 1],
};

const RATIOS = [
  ["default, times faster than numpy-ts", "numpyTs", "auto"],
  ['"qr", times faster than dgels', "dgels", "qr"],
  ["default, times faster than NumPy's lstsq", "lstsq", "auto"],
  ["default, times faster than NumPy's F.T @ F", "normal", "auto"],
  ["default, times faster than ml-matrix", "mlMatrix", "auto"],
  ["default, times faster than a plain loop", "loop", "auto"],
  ['"cholesky", times faster than numpy-ts', "numpyTs", "cholesky"],
  ['default, cost relative to "cholesky"', "auto", "cholesky"],
];

const percent = (share) => `${(100 * share).toFixed(0)}%`;
const rate = ({ rows, cols, results }, key) =>
  (SOLVERS[key][1] * rows * cols * (cols + 3)) / results[key].ms / 1e6;

const LIMITS = [
  [
    "copy bandwidth, GB/s",
    ({ rows, cols, results }) => ((8 * rows * (cols + 1)) / results.copy.ms / 1e6).toFixed(1),
  ],
  ["default, share of that", ({ results }) => percent(results.copy.ms / results.auto.ms)],
  ["peak multiply-add rate, GFLOP/s", ({ peakRate }) => peakRate.toFixed(1)],
  ["default, share of peak", (run) => percent(rate(run, "auto") / run.peakRate)],
  ['"qr", share of peak', (run) => percent(rate(run, "qr") / run.peakRate)],
];

const { values: flags, positionals } = parseArgs({
  options: { chromium: { type: "boolean" }, chart: { type: "string" } },
  allowPositionals: true,
});
const shapes = positionals.length > 0 ? positionals : ["1e6x4", "1e6x16", "2e5x64", "5e4x256"];
const titles = shapes.map((shape) => shape.replace("x", " × "));
const peak = compilePeak();
const version = flags.chromium ? null : describeNumpy();
const setup = flags.chromium || {
  lapack: loadLapack(lapackSource, require),
  peak,
  native: version ? { lstsq: numpy("lstsq"), normal: numpy("normal") } : {},
};

const runs = [];
for (const [k, shape] of shapes.entries()) {
  const run = await (flags.chromium
    ? inChromium("speed", { argument: { shape, lapackSource, peak } })
    : contest(shape, setup));
  if (k === 0)
    console.log(
      `${describeMachine(run.runtime, run.build)}; ${version ?? "no NumPy on OpenBLAS"}\n`,
    );
  runs.push(run);
  printTable([
    [titles[k], "median ms", "spread", "GFLOP/s", "correct digits"],
    ...Object.keys(SOLVERS)
      .filter((key) => run.results[key])
      .map((key) => {
        const { ms, spread, digits } = run.results[key];
        return [
          SOLVERS[key][0],
          ms.toFixed(1),
          percent(spread),
          rate(run, key).toFixed(1),
          digits.toFixed(1),
        ];
      }),
  ]);
}
printTable([
  ["ratio", ...titles],
  ...RATIOS.filter(([, over]) => runs[0].results[over]).map(([name, over, under]) => [
    name,
    ...runs.map(({ results }) => (results[over].ms / results[under].ms).toFixed(2)),
  ]),
  ...LIMITS.map(([name, cell]) => [name, ...runs.map(cell)]),
]);
if (flags.chart) {
  const bars = ({ results }) =>
    Object.keys(SOLVERS)
      .filter((key) => key !== "cholesky" && results[key])
      .map((key) => [SOLVERS[key][0], results[key].ms]);
  writeFileSync(flags.chart, chart(titles, runs.map(bars)));
}
