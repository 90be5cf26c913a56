// npm run bench:nist -- FOLDER: correct digits on NIST's regression sets, beside other JavaScript solvers.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { fit } from "gramfit";
import { correctDigits, flatMatrix, range } from "../test/support/numbers.js";
import { basisOf, nistCeiling, readReference } from "../test/support/reference.js";
import { lapackSource, require } from "./lapack.js";
import { printTable } from "./report.js";
import { emlapackDgels, loadLapack, mlMatrixSolve, numpyTsLstsq, plainLoop } from "./peers.js";

const PEERS = {
  "emlapack dgels": emlapackDgels.bind(null, loadLapack(lapackSource, require)),
  "ml-matrix solve": mlMatrixSolve,
  "numpy-ts lstsq": numpyTsLstsq,
  "plain loop": plainLoop,
};

function designRow({ kind, degree }, row) {
  if (kind === "polynomial") return range(degree + 1).map((k) => row[0] ** k);
  return kind === "affine" ? [1, ...row] : row;
}

const format = (digits) => (digits > 0 ? digits : 0).toFixed(1);

function measure({ name, model, x, y, certified }) {
  const result = fit(x, y, { basis: basisOf(model) });
  const F = flatMatrix(x.map((row) => designRow(model, row)));
  const peers = Object.values(PEERS).map((solve) => {
    try {
      return format(correctDigits(solve(F, Float64Array.from(y)), certified.coefficients));
    } catch {
      return "throws";
    }
  });
  const ours = ["coefficients", "standardErrors"].map((field) =>
    format(correctDigits(result[field], certified[field])),
  );
  return [name, format(nistCeiling(name)), ...ours, ...peers];
}

const folder = process.argv[2] ?? process.env.GRAMFIT_REFERENCE;
if (!folder) {
  console.error("Give the reference folder: npm run bench:nist -- FOLDER");
  process.exit(1);
}
printTable([
  ["set", "ceiling", "gramfit", "its standard errors", ...Object.keys(PEERS)],
  ...readReference(folder, existsSync(join(folder, "nist")) ? "nist" : ".").map(measure),
]);
