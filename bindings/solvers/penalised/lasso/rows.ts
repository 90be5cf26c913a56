// The data as a few whitened rows that stand for them all: those of their factor, or their own if they are fewer.

import { total } from "../../../core/arrays.js";
import { addProduct } from "../../../core/blas.js";
import { choleskySquaresError, PROMISE } from "../../../core/error-model.js";
import { count } from "../../../core/errors.js";
import { checkState, RANK_TOLERANCE } from "../../../core/limits.js";
import { tabulate } from "../../../core/numbers.js";
import { Panel } from "../../../core/panel.js";
import type { RowCounts } from "../../../design/counts.js";
import type { Preconditioner } from "../../../design/preconditioning/preconditioner.js";
import type { Factor, Method } from "../../../linalg/factor.js";
import { makeFactor } from "../../../linalg/make-factor.js";
import { allButEach } from "../../../linalg/pairwise.js";
import type { QrFactor } from "../../../linalg/qr-factor.js";
import { foldRowsPass } from "../../../passes/held-out.js";
import { checkFoldSizes, partitionPass } from "../../../passes/partition.js";
import { ask, joined, type Task } from "../../../passes/pass.js";
import { factorError, termSize } from "../../linear/accuracy.js";
import { isInRange, isPromising } from "../../linear/pilot.js";
import {
  checkNoOverflow,
  checkObserved,
  estimates,
  type Reduced,
  type Reduction,
  tryReduction,
} from "../../linear/reduction.js";

export interface Rows {
  /** The columns [A z], whose inner products are those of the whitened data. It allocates. */
  columns(): Panel;
  /** Σ w */
  readonly weight: number;
}

/** All the data of a fit. */
export interface Source {
  readonly rows: Rows;
  readonly counts: RowCounts;
  readonly method: Method;
}

export interface Partition extends Source {
  /** Empty if there is only one. */
  readonly folds: readonly { readonly training: Rows; readonly heldOut: Rows }[];
}

function rowsOfFactor(factor: Factor, weight: number, guess: Float64Array | null = null): Rows {
  const m = factor.shape.unknowns;
  // A sparse factor is made dense. A dense Gram matrix comes here only if it is known to have a triangular form.
  const dense = (factor.shape.pattern ? factor.definite() : factor).triangular() as QrFactor;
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

/** With fewer rows than this for each term, a fold's Gram matrix is seldom well enough conditioned. */
const GRAM_ROWS = 8;

/** Reads the rows once, or twice if the `first` method is Cholesky's and proves too rough. */
export function* partition(
  preconditioner: Preconditioner,
  rows: number,
  folds: number,
  first: Method = "qr",
): Task<Partition> {
  const { unknowns, shape } = preconditioner.design;
  const [width, args] = [unknowns + 1, { preconditioner, folds, before: 0 }];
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
    return arrange(parts, (a, b) => [...a, ...b], rowsIn, {
      ...state,
      sizes,
      counts,
      method: "qr",
    });
  }
  checkState(folds * width * width, count(folds, "fold"), "Use fewer folds.");
  const worthTrying = !shape.pattern && rows >= GRAM_ROWS * folds * width;
  for (let method = worthTrying ? first : "qr"; ; method = "qr") {
    const { state, counts } = yield* ask(partitionPass, { ...args, method });
    const factors = (state.factors as Float64Array[]).map((data) =>
      makeFactor(method, shape, data),
    );
    const isSound = (factor: Factor): boolean => keepsPromise({ preconditioner, factor, counts });
    if (method === "cholesky" && !factors.every(isSound)) continue;
    factors.forEach(checkNoOverflow);
    const found = { ...state, sizes: state.observations, counts, method };
    return arrange(factors, (a, b) => a.merge(b), rowsOfFactor, found);
  }
}

/** Whether a Gram matrix gives both the coefficients and the residual to the promised digits. So then does any sum of such. */
function keepsPromise(reduced: Reduced): boolean {
  const reduction = reduced.factor.isFinite() && tryReduction(reduced, RANK_TOLERANCE);
  if (typeof reduction !== "object" || !isPromising(reduction) || !isInRange(reduction))
    return false;
  const [{ x, residual }] = estimates(reduction);
  const size = termSize(reduction, x, Math.hypot(residual, reduction.rank.norms[x.length]));
  return (
    factorError(reduction) <= PROMISE &&
    choleskySquaresError(size, residual, 0) <= PROMISE * residual * residual
  );
}

function arrange<Part>(
  parts: Part[],
  merge: (first: Part, second: Part) => Part,
  rowsIn: (part: Part, weight: number) => Rows,
  {
    weights,
    sizes,
    counts,
    method,
  }: Record<"weights" | "sizes", Float64Array> & Omit<Source, "rows">,
): Partition {
  checkObserved(counts);
  checkFoldSizes(sizes);
  if (parts.length === 1)
    return { rows: rowsIn(parts[0], counts.weightSum), counts, method, folds: [] };
  const others = allButEach(parts, merge);
  return {
    method,
    rows: rowsIn(merge(parts[0], others[0]), counts.weightSum),
    counts,
    folds: tabulate(parts.length, (k) => ({
      training: rowsIn(others[k], total(weights.filter((_, fold) => fold !== k))),
      heldOut: rowsIn(parts[k], weights[k]),
    })),
  };
}
