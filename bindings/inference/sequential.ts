// The sums of squares that runs of consecutive terms explain, each beyond all the earlier ones.

import { innerProduct } from "../core/arrays.js";
import { solveUpperTransposed } from "../core/blas.js";
import { DDPanel } from "../core/dd-panel.js";
import { tabulate } from "../core/numbers.js";
import { OperationTable } from "../core/operation-table.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import { CONVERSION } from "../design/preconditioning/working-basis.js";
import type { ColumnOperation } from "../linalg/column-operations.js";
import { SparseRoot } from "../linalg/sparse/root.js";
import { squaresFactor, withVectors } from "../linalg/squares.js";
import { inCallersUnits } from "../solvers/linear/report.js";
import { type Solution, varianceFactor } from "../solvers/linear/solution.js";
import type { SparseCovariance } from "../solvers/linear/sparse-covariance.js";
import { towardsTerms } from "../solvers/linear/sparse-terms.js";

/** For a run and a response: what the run adds to the fitted values, in an orthonormal basis. */
type Effects = (run: number, v: number) => Float64Array;

/**
 * For each run, an entry for each sum of squares of the fit, in working units.
 *
 * @param ends The unknown after each run's last.
 */
export function sequentialSquares(solution: Solution, ends: readonly number[]): number[][] {
  const { preconditioner, sparse } = solution;
  const sums = new SumsOfSquares(preconditioner);
  return scoped(() => {
    const effects = sparse ? sparseEffects(solution, sparse, ends) : denseEffects(solution, ends);
    return ends.map((_, run) => {
      const own = tabulate(preconditioner.design.responses, (v) => effects(run, v));
      return sums.squares((a, b) => innerProduct(own[a], own[b]));
    });
  });
}

/** The working coefficients, with the centre of y back in the constant's. It allocates. */
function uncentred({ preconditioner, working }: Solution): DDPanel {
  const { unknowns: m, responses } = preconditioner.design;
  const [x, centres] = tabulate(2, () => DDPanel.allocate(responses, m));
  for (let v = 0; v < responses; v++) {
    x.assign(v, working.subarray(v * m, (v + 1) * m));
    for (const { constant, offset } of preconditioner.offsetsOf(v))
      centres.high.set(v, constant, offset);
    x.add(v, 1, centres, v);
  }
  return x;
}

/** From the fit to each run and all before it. Those are subtracted in double-double. It allocates. */
function sparseEffects(
  solution: Solution,
  sparse: SparseCovariance,
  ends: readonly number[],
): Effects {
  const { preconditioner, aliased } = solution;
  const { unknowns: m, responses } = preconditioner.design;
  const gram = sparse.gram.upload();
  const operations =
    aliased.length > 0
      ? towardsTerms(preconditioner, sparse.gram, aliased)
      : preconditioner.operations("uncentring", "spreading");
  // Aᵀy, less what the runs so far explain of it.
  const rest = uncentred(solution);
  for (let v = 0; v < responses; v++) gram.multiply(rest.slice(v, 1));
  const effects = ends.map((end) =>
    scoped(() => {
      const omitted = [...aliased, ...tabulate(m - end, (k) => end + k)];
      const root = SparseRoot.of(gram.copy(), omitted, operations);
      const x = DDPanel.allocate(1, m);
      return tabulate(responses, (v) => {
        x.copy(0, rest, v);
        root.solveTransposed(x);
        const own = x.high.save();
        root.solve(x);
        gram.multiply(x);
        rest.add(v, -1, x, 0);
        return own;
      });
    }),
  );
  return (run, v) => effects[run][v];
}

/** With K Kᵀ = UᵀU for the coefficients x taken from last to first, the effects are U⁻ᵀx. It allocates. */
function denseEffects(solution: Solution, ends: readonly number[]): Effects {
  const { unknowns: m, responses } = solution.preconditioner.design;
  const { factor, x } = inNestedForm(solution, ends);
  // Backwards, both the order of K's columns, which does not matter, and that of their entries.
  const u = Panel.from(withVectors(squaresFactor("qr", m), factor.reverse()).data, m, m);
  const effects = tabulate(responses, (v) => {
    const z = Panel.from(x.slice(v * m, (v + 1) * m).reverse(), 1, m);
    solveUpperTransposed(m, u, z.at);
    return z.save().reverse();
  });
  return (run, v) => effects[v].subarray(ends[run - 1] ?? 0, ends[run]);
}

/** Copies of K and x, for columns that span the terms up to the end of each run, and are as well conditioned as that allows. */
function inNestedForm(
  solution: Solution,
  ends: readonly number[],
): Record<"factor" | "x", Float64Array> {
  const { preconditioner, aliased } = solution;
  const { unknowns: m, responses } = preconditioner.design;
  const runs = new Int32Array(m);
  ends.forEach((end, run) => runs.fill(run, ends[run - 1] ?? 0, end));
  // The expansion of polynomials mixes no runs, and is what makes their terms ill conditioned.
  const needed = preconditioner.operations("uncentring", "spreading");
  const mixes = needed.some(({ target, source }) => runs[target] > runs[source]);
  const x = uncentred(solution);
  const isLeftOut = (k: number): boolean =>
    tabulate(responses, (v) => x.high.get(v, k)).every((own) => own === 0);
  if (!mixes && aliased.every((k) => isLeftOut(k)))
    return { factor: varianceFactor(solution).slice(), x: x.high.save() };
  const factor = DDPanel.allocate(m, m);
  for (let k = 0; k < m; k++)
    factor.assign(k, solution.covarianceFactor.subarray(k * m, (k + 1) * m));
  if (aliased.length === 0) return { factor: converted(factor, needed), x: converted(x, needed) };

  // Only the terms' own coefficients are sure to be zero where they are aliased.
  const ones = new Float64Array(m).fill(1);
  const units = inCallersUnits(preconditioner, (v) => [ones, preconditioner.outputs[v].exponent]);
  const terms = converted(factor, preconditioner.operations(...CONVERSION));
  for (const k of aliased) for (let at = k; at < terms.length; at += m) terms[at] = 0;
  const scaled = new Float64Array(m * responses).map((_, at) => {
    const own = (at % m) * responses + Math.floor(at / m);
    return solution.coefficients[own] / units[own];
  });
  return { factor: terms, x: scaled };
}

function converted(vectors: DDPanel, operations: readonly ColumnOperation[]): Float64Array {
  new OperationTable(operations).applyToEach(vectors);
  return vectors.high.save();
}
