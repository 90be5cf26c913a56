// npm run bench:selection: what choosing a model costs, beside one QR fit.

import { crossValidate, fit, linear, polynomial, selectDegree } from "gramfit";
import { Random } from "../test/support/random.js";
import { race } from "./race.js";
import { describeMachine, printTable } from "./report.js";
import { makeProblem } from "./problem.js";

const random = new Random(1);
const x = new Float64Array(1e6).map(() => random.uniform(0, 10));
const y = x.map((value) => Math.sin(value) + 0.1 * random.normal());
const curve = [x, y, { basis: polynomial(15) }];
const plane = (cols) => {
  const { F, y } = makeProblem(1e6, cols);
  return [F, y, { basis: linear() }];
};
const tenFolds = (x, y, options) => crossValidate(x, y, { ...options, folds: 10 });

const table = [["n = 1e6", "median ms", "one QR fit, ms", "ratio"]];
for (const [name, work, [x, y, options]] of [
  ["selectDegree to degree 15", (x, y) => selectDegree(x, y, { maxDegree: 15 }), curve],
  ["10 folds, degree 15", tenFolds, curve],
  ["10 folds, 16 columns", tenFolds, plane(16)],
  ["10 folds, 4 columns", tenFolds, plane(4)],
  ['ridge: "gcv", degree 15', (x, y, options) => fit(x, y, { ...options, ridge: "gcv" }), curve],
]) {
  const [ours, qr] = await race([
    () => work(x, y, options),
    () => fit(x, y, { ...options, method: "qr" }),
  ]);
  table.push([name, ours.ms.toFixed(1), qr.ms.toFixed(1), (ours.ms / qr.ms).toFixed(2)]);
}
console.log(`${describeMachine()}\n`);
printTable(table);
