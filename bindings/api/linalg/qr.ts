import { NumericalError } from "../../core/errors.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { checkNotEmpty, makeBatch } from "../../data/batch.js";
import { readTable } from "../../data/forms.js";
import { Flat } from "../../data/matrices.js";
import type { Table } from "../../data/table.js";
import type { Data } from "../../data/types.js";
import { run, runOn } from "../../passes/pass.js";
import { Reader } from "../../passes/tiles/reader.js";
import { solveNewResponses } from "../../solvers/linear/new-responses.js";
import { reduce } from "../../solvers/linear/reduce.js";
import type { DenseReduction, Strategy } from "../../solvers/linear/reduction.js";
import { plainDesign } from "./plain.js";

export interface QR {
  /** Upper triangular, m×m, row-major, with a diagonal ≥ 0 and RᵀR = FᵀF. */
  readonly R: Float64Array;
  /** Minimises ‖y − Fβ‖ for a column y, or for each column of an n×q matrix. β is m×q, row-major. */
  solve(y: Data): Float64Array;
}

const STRATEGY: Strategy = {
  method: "qr",
  refine: true,
  rankDeficient: "drop",
  rankTolerance: RANK_TOLERANCE,
  ridge: 0,
};

/**
 * Factors an n×m matrix by Householder reflections. In place of the reflectors it keeps a copy of F,
 * which is no larger: refining from zero against that takes O(nm) too, and gives every digit.
 */
export function qr(F: Data): QR {
  const batch = checkNotEmpty(makeBatch(readTable("F", F), null));
  const [copy, reduction] = scoped(() => {
    const reader = new Reader(plainDesign(batch), batch);
    return [
      copyOf(reader),
      run(reduce(reader.design, batch.x.rows, STRATEGY), reader) as DenseReduction,
    ];
  });
  const { preconditioner, factor } = reduction;
  const m = preconditioner.design.unknowns;
  const units = preconditioner.units();
  const R = new Float64Array(m * m);
  factor.eachEntry((_, i, j) => {
    const exponent = units[j].exponent + preconditioner.weightExponent;
    R[i * m + j] = timesPowerOfTwo(factor.entry(i, j), exponent);
  });
  return { R, solve: (y) => solveWith(reduction, copy, y) };
}

function copyOf(reader: Reader): Table {
  const { tile } = reader;
  const { name, rows, cols } = reader.batch.x;
  const data = new Float64Array(rows * cols);
  reader.each((n) => {
    for (let k = 0; k < cols; k++) data.set(tile.x.view(k, n), k * rows + tile.start);
  });
  return new Flat(name, data, rows, cols, false);
}

function solveWith(reduction: DenseReduction, F: Table, y: Data): Float64Array {
  const batch = checkNotEmpty(makeBatch(F, readTable("y", y)));
  const design = plainDesign(batch);
  const { coefficients, aliased } = runOn(
    design,
    batch,
    solveNewResponses(reduction, design, STRATEGY),
  );
  if (aliased.length === 0) return coefficients;
  throw new NumericalError(
    `column ${aliased[0]} of F is zero or a combination of earlier columns, so the solution is ` +
      "not unique. Use lstsq().",
    aliased[0],
  );
}
