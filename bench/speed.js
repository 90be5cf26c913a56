// npm run bench [-- 1e6x16 …]: time and accuracy beside other JavaScript solvers, on one thread.

import { fit, linear } from "gramfit";
import { correctDigits } from "../test/support/numbers.js";
import { describeMachine, printTable, race } from "./measure.js";
import { emlapackDgels, mlMatrixNormal, numpyTsNormal, plainLoop } from "./peers.js";
import { makeProblem } from "./problem.js";

const ours = (method) => (F, y) => fit(F, y, { basis: linear(), method }).coefficients;

// `work` is the algorithm's flops per row as a multiple of m(m + 3), whatever the code really does.
const SOLVERS = {
  auto: { name: "gramfit, default", solve: ours("auto"), work: 1 },
  cholesky: { name: 'gramfit, "cholesky"', solve: ours("cholesky"), work: 1 },
  qr: { name: 'gramfit, "qr"', solve: ours("qr"), work: 2 },
  loop: { name: "plain loop, normal equations", solve: plainLoop, work: 1 },
  mlMatrix: { name: "ml-matrix, normal equations", solve: mlMatrixNormal, work: 1 },
  numpyTs: { name: "numpy-ts, normal equations", solve: numpyTsNormal, work: 1 },
  dgels: { name: "emlapack, dgels", solve: emlapackDgels, work: 2 },
};

const RATIOS = [
  ['"cholesky", times faster than numpy-ts', "numpyTs", "cholesky"],
  ['"qr", times faster than dgels', "dgels", "qr"],
  ["default, times faster than numpy-ts", "numpyTs", "auto"],
  ["default, times faster than ml-matrix", "mlMatrix", "auto"],
  ["default, times faster than a plain loop", "loop", "auto"],
  ['default, cost relative to "cholesky"', "auto", "cholesky"],
];

async function measure(shape) {
  const [rows, cols] = shape.split("x").map(Number);
  const { F, y, solution } = makeProblem(rows, cols);
  const solvers = Object.values(SOLVERS);
  const digits = solvers.map(({ solve }) => correctDigits(solve(F, y), solution));
  const times = await race(
    solvers.map(
      ({ solve }) =>
        () =>
          solve(F, y),
    ),
  );
  printTable([
    [`${rows} × ${cols}`, "median ms", "spread", "GFLOP/s", "correct digits", "÷ default"],
    ...solvers.map(({ name, work }, k) => [
      name,
      times[k].ms.toFixed(1),
      `${(100 * times[k].spread).toFixed(0)}%`,
      ((work * rows * cols * (cols + 3)) / times[k].ms / 1e6).toFixed(1),
      digits[k].toFixed(1),
      (times[k].ms / times[0].ms).toFixed(2),
    ]),
  ]);
  return Object.fromEntries(Object.keys(SOLVERS).map((key, k) => [key, times[k].ms]));
}

const asked = process.argv.slice(2);
const shapes = asked.length > 0 ? asked : ["1e6x4", "1e6x16", "2e5x64", "5e4x256"];
console.log(`${describeMachine()}\n`);
const results = [];
for (const shape of shapes) results.push(await measure(shape));
printTable([
  ["ratio", ...shapes.map((shape) => shape.replace("x", " × "))],
  ...RATIOS.map(([name, over, under]) => [
    name,
    ...results.map((ms) => (ms[over] / ms[under]).toFixed(2)),
  ]),
]);
