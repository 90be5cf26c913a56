// npm run bench:nist -- FOLDER: correct digits on NIST's linear and nonlinear sets, beside other solvers.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fit } from "gramfit";
import { correctDigits, flatMatrix, range, transpose } from "../test/support/numbers.js";
import { basisOf, nistCeiling, readReference } from "../test/support/reference.js";
import { type Matrix } from "./contest.js";
import { rowOf } from "./data.js";
import { reportNonlinear } from "./nist-nonlinear.js";
import { mlMatrixSolve, numpyTsLstsq, plainLoop } from "./npm.js";
import { markdown } from "./report.js";

const lapack = createRequire(import.meta.url)("emlapack/asmjs.js");

function dgels(F: Matrix, y: Float64Array): number[] {
  const store = (heap: "HEAP32" | "HEAPF64", values: ArrayLike<number>): number => {
    const address = lapack._malloc(8 * values.length);
    lapack[heap].set(values, address / lapack[heap].BYTES_PER_ELEMENT);
    return address;
  };
  const columns = transpose(range(F.rows).map((i) => Array.from(rowOf(F, i)))).flat();
  const [a, b, work] = [columns, y, new Float64Array(128 * F.cols)].map((values) =>
    store("HEAPF64", values),
  );
  const integers = ["N".charCodeAt(0), F.rows, F.cols, 1, 128 * F.cols, 0];
  const [mode, n, m, one, size, info] = integers.map((value) => store("HEAP32", [value]));
  lapack._dgels_(mode, n, m, one, a, n, b, n, work, size, info);
  return Array.from(lapack.HEAPF64.subarray(b / 8, b / 8 + F.cols));
}

const PEERS = {
  "emlapack dgels": dgels,
  "ml-matrix solve": mlMatrixSolve,
  "numpy-ts lstsq": numpyTsLstsq,
  "plain loop": plainLoop,
};

const format = (digits: number): string => (digits > 0 ? digits : 0).toFixed(1);

const folder = process.argv[2] ?? process.env.GRAMFIT_REFERENCE;
if (!folder) {
  console.error("Give the reference folder: npm run bench:nist -- FOLDER");
  process.exit(1);
}
const sets = readReference(folder, existsSync(join(folder, "nist")) ? "nist" : ".");
const rows = sets.map(({ name, model, x, y, certified }) => {
  const result = fit(x, y, { basis: basisOf(model) });
  const designRow = (row: number[]): number[] => {
    if (model.kind === "polynomial") return range(model.degree + 1).map((k) => row[0] ** k);
    return model.kind === "affine" ? [1, ...row] : row;
  };
  const F = flatMatrix(x.map(designRow));
  const peers = Object.values(PEERS).map((solve) => {
    try {
      return format(correctDigits(solve(F, Float64Array.from(y)), certified.coefficients));
    } catch {
      return "throws";
    }
  });
  const ours = (["coefficients", "standardErrors"] as const).map((field) =>
    format(correctDigits(result[field], certified[field])),
  );
  return [name, format(nistCeiling(name)), ...ours, ...peers];
});
console.log(
  await markdown(
    [["set", "ceiling", "gramfit", "its standard errors", ...Object.keys(PEERS)], ...rows],
    1,
  ),
);
if (existsSync(join(folder, "nist-nonlinear")))
  await reportNonlinear(readReference(folder, "nist-nonlinear"));
