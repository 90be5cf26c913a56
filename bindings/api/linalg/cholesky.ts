import { choleskyInPlace, solveNormal } from "../../core/blas.js";
import { NumericalError } from "../../core/errors.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { readTable } from "../../data/forms.js";
import { loadFinite } from "../../data/squares.js";
import { notDefinite, readSymmetric } from "../../data/symmetric.js";
import { checkRows } from "../../data/table.js";
import type { Data } from "../../data/types.js";

export interface Cholesky {
  /** Lower triangular, m×m, row-major, with L Lᵀ = A. */
  readonly L: Float64Array;
  /** Solves A x = b for a column b, or for each column of an m×k matrix. The result is row-major. */
  solve(b: Data): Float64Array;
}

/** Factors a symmetric positive definite matrix, given in any form of data or as m² numbers. */
export function cholesky(A: Data): Cholesky {
  const { size, data } = readSymmetric("A", A);
  const upper = scoped(() => {
    const r = Panel.from(data, size, size);
    const stopped = choleskyInPlace(r);
    if (stopped >= 0) throw new NumericalError(notDefinite("A", stopped), stopped);
    for (let i = 0; i < size; i++) r.view(i, i).fill(0);
    return r.save();
  });

  const solve = (b: Data): Float64Array => {
    const table = checkRows(readTable("b", b), { name: "A", rows: size });
    return scoped(() => {
      const r = Panel.from(upper, size, size);
      const x = loadFinite(table);
      for (let k = 0; k < x.count; k++) solveNormal(size, r, x.address(k));
      return x.transposed().save();
    });
  };
  return { L: scoped(() => Panel.from(upper, size, size).transposed().save()), solve };
}
