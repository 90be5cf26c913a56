// The data as a few whitened rows that stand for them all: those of their factor, or their own if they are fewer.

import { addProduct } from "../../../core/blas.js";
import { count } from "../../../core/errors.js";
import { checkDenseTerms, checkState } from "../../../core/limits.js";
import { tabulate } from "../../../core/numbers.js";
import { Panel } from "../../../core/panel.js";
import type { RowCounts } from "../../../design/counts.js";
import type { Preconditioner } from "../../../design/preconditioning/preconditioner.js";
import type { Factor } from "../../../linalg/factor.js";
import { makeFactor } from "../../../linalg/make-factor.js";
import { allButEach } from "../../../linalg/pairwise.js";
import { QrFactor } from "../../../linalg/qr-factor.js";
import { foldRowsPass } from "../../../passes/held-out.js";
import { checkFoldSizes, partitionPass } from "../../../passes/partition.js";
import { ask, joined, type Task } from "../../../passes/pass.js";
import { checkObserved, checkFinite, type Reduction } from "../../linear/reduction.js";

export interface Rows {
  /** The columns [A z], whose inner products are those of the whitened data. It allocates. */
  columns(): Panel;
  /** Σ w */
  readonly weight: number;
}

export interface Partition {
  readonly all: Rows;
  readonly counts: RowCounts;
  /** Empty if there is only one. */
  readonly folds: readonly { readonly training: Rows; readonly heldOut: Rows }[];
}

function rowsOfFactor(factor: Factor, weight: number, guess: Float64Array | null = null): Rows {
  const m = factor.shape.unknowns;
  const dense = (factor instanceof QrFactor ? factor : factor.definite().triangular()) as QrFactor;
  return {
    weight,
    columns() {
      const columns = dense.upload().transposed();
      columns.set(m, m, Math.sqrt(Math.max(dense.residualGram(0, 0), 0)));
      if (guess) addProduct(m, columns, Panel.from(guess, 1, m), columns.slice(m));
      return columns;
    },
  };
}

export function rowsOf({ factor, counts, guess }: Reduction): Rows {
  return rowsOfFactor(factor, counts.weightSum, guess);
}

/** Whether the rows themselves cost less than factors of them. */
export const areFew = (rows: number, terms: number, folds = 1): boolean =>
  rows <= Math.min(folds, 2) * terms;

const sum = (values: Float64Array): number => values.reduce((total, own) => total + own, 0);

/** Reads the rows once. */
export function* partition(
  preconditioner: Preconditioner,
  rows: number,
  folds: number,
): Task<Partition> {
  const { unknowns, shape } = preconditioner.design;
  const [width, args] = [unknowns + 1, { preconditioner, folds, before: 0 }];
  checkDenseTerms(unknowns);
  if (areFew(rows, unknowns, folds)) {
    const { state, counts } = yield* ask(foldRowsPass, args);
    const sizes = Float64Array.from(state.rows, ({ length }) => length / width);
    const rowsIn = (parts: Float64Array[], weight: number): Rows => ({
      weight,
      columns() {
        const values = joined(parts);
        return Panel.from(values, values.length / width, width).transposed();
      },
    });
    const parts = state.rows.map((own) => [own]);
    return arrange(parts, (a, b) => [...a, ...b], rowsIn, { ...state, sizes, counts });
  }
  checkState(folds * width * width, count(folds, "fold"), "Use fewer folds.");
  const { state, counts } = yield* ask(partitionPass, args);
  const factors = (state.factors as Float64Array[]).map((data) => makeFactor("qr", shape, data));
  factors.forEach(checkFinite);
  const sizes = state.observations;
  return arrange(factors, (a, b) => a.merge(b), rowsOfFactor, { ...state, sizes, counts });
}

function arrange<Part>(
  parts: Part[],
  merge: (first: Part, second: Part) => Part,
  rowsIn: (part: Part, weight: number) => Rows,
  { weights, sizes, counts }: { weights: Float64Array; sizes: Float64Array; counts: RowCounts },
): Partition {
  checkObserved(counts);
  checkFoldSizes(sizes);
  if (parts.length === 1) return { all: rowsIn(parts[0], counts.weightSum), counts, folds: [] };
  const others = allButEach(parts, merge);
  return {
    all: rowsIn(merge(parts[0], others[0]), counts.weightSum),
    counts,
    folds: tabulate(parts.length, (k) => ({
      training: rowsIn(others[k], sum(weights.filter((_, fold) => fold !== k))),
      heldOut: rowsIn(parts[k], weights[k]),
    })),
  };
}
