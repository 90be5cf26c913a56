// The short way for small problems: the kernel in assembly/small, which declines whatever it cannot
// vouch for. Everything here allocates in the caller's scope.

import { householderUpdate, multiply } from "../../core/blas.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import {
  END,
  ERROR_ESTIMATE,
  LOG_WEIGHTS,
  type Operations,
  PLAIN,
  SmallProblem,
  WEIGHT_SUM,
} from "../../core/small.js";
import { rootWeights, sumWeights } from "../../core/tile-ops.js";
import { heap, view } from "../../core/workspace.js";
import { type Batch, isRounded } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import {
  type ColumnStatistics,
  describer,
} from "../../design/preconditioning/column-statistics.js";
import { emptyStatistics } from "../../design/preconditioning/data-statistics.js";
import {
  CONVERSION,
  needsFactor,
  type WorkingBasis,
} from "../../design/preconditioning/working-basis.js";
import { isSmall } from "../linear/reduce.js";
import { isConstrained, type Strategy } from "../linear/reduction.js";
import { SmallSolution } from "./solution.js";

/** Whether a model and its options suit the short way: one output, no callback, and no named method or penalty. */
export function isShort(design: Design, strategy: Strategy, { blocks }: Batch): boolean {
  return (
    strategy.method === "auto" &&
    strategy.refine !== false &&
    strategy.ridge === 0 &&
    !strategy.estimator &&
    !strategy.criterion &&
    !strategy.penalty &&
    !isConstrained(design, strategy) &&
    design.outputs === 1 &&
    design.computed === 0 &&
    design.specification.basis.kind === "scalar" &&
    !design.specification.metric &&
    !blocks
  );
}

/** Plain columns are so cheap to refine that the short way wins a little longer, unless they are few and long. */
function isFaster({ identity, unknowns }: Design, rows: number): boolean {
  return identity && rows <= 2500 && unknowns <= 32 && rows * unknowns <= 25_000;
}

/** Fits some consecutive rows to the last digits. Null if they are too many, or are declined. */
export function fitSmall(
  design: Design,
  { rankTolerance }: Strategy,
  batch: Batch,
  start: number,
  rows: number,
): SmallSolution | null {
  if (rows <= design.unknowns || !(isSmall(design, rows) || isFaster(design, rows))) return null;
  const problem = load(design, batch, [start, start + rows], 0, 1);
  if (!problem) return null;
  const weighted = batch.weights !== null;
  let workingBasis = null;
  if (design.identity) problem.fit(weighted, 0, PLAIN, rankTolerance, "fine");
  else {
    const statistics = describeInputs(design, problem, weighted);
    if (!statistics) return null;
    const chosen = design.equations[0].workingBasis(statistics);
    workingBasis = fitColumns(design, problem, chosen, weighted, rankTolerance, "fine");
  }
  if (!(heap[problem.records + ERROR_ESTIMATE] > 0)) return null;
  if (!completeRecords(problem, workingBasis, weighted)) return null;
  return new SmallSolution(design, workingBasis, problem.save(), problem.condition());
}

/**
 * Copies in the rows that count of the groups from `first` up to `end`. Null if a row is at fault, or if
 * a bigint was rounded, since the kernel cannot tell what that has cost.
 */
export function load(
  design: Design,
  batch: Batch,
  offsets: ArrayLike<number>,
  first: number,
  end: number,
): SmallProblem | null {
  const inputs = design.sources.length;
  const start = offsets[first];
  const rows = offsets[end] - start;
  const problem = new SmallProblem(design.unknowns, inputs, rows, end - first);
  batch.x.copy(start, rows, problem.data);
  batch.y?.copyColumn(0, start, rows, problem.data.address(inputs));
  batch.weights?.copyColumn(0, start, rows, problem.data.address(inputs + 1));
  if (batch.abscissa) {
    problem.abscissa = problem.data.address(inputs + 2);
    batch.abscissa.copyColumn(0, start, rows, problem.abscissa);
  } else if (design.univariate) problem.abscissa = problem.data.at;
  for (let g = first; g <= end; g++) heap[problem.offsets + g - first] = offsets[g] - start;
  const omit = design.specification.missing === "omit";
  if ((omit || batch.weights) && !problem.screen(batch.weights !== null, omit)) return null;
  return isRounded(batch) ? null : problem;
}

/** The statistics from which the general solver would choose a working basis. Null for too few rows, or an input that is not finite. */
export function describeInputs(
  { equations: [equation] }: Design,
  problem: SmallProblem,
  weighted: boolean,
): ColumnStatistics[] | null {
  const { data, rows } = problem;
  if (rows <= problem.m) return null;
  const weights = data.address(problem.inputs + 1);
  if (!weighted) heap.fill(1, weights >>> 3, (weights >>> 3) + rows);
  const describe = describer(rows, weights);
  const statistics = equation.features.map((feature, k) => {
    const input = data.address(feature);
    return equation.inputs[k].learns === "quantiles"
      ? { ...describe(input), sample: view(input, rows).slice().sort() }
      : describe(input);
  });
  return statistics.every(({ deviation }) => deviation < Infinity) ? statistics : null;
}

/** The most that the terms themselves take from the rows, if anything. */
export function learning(design: Design): "range" | "quantiles" | "factor" | undefined {
  const wanted = design.inputs.map(({ learns }) => learns);
  if (wanted.includes("quantiles")) return "quantiles";
  if (needsFactor(design.equations[0].workingBasis(emptyStatistics(design).inputs[0])))
    return "factor";
  return wanted.includes("range") ? "range" : undefined;
}

/** Has a working basis write its columns, and fits them. Returns it as the data have finalised it. */
export function fitColumns(
  { equations: [equation] }: Design,
  problem: SmallProblem,
  chosen: WorkingBasis,
  weighted: boolean,
  rankTolerance: number,
  effort: "rough" | "fine",
): WorkingBasis {
  const { data, columns, rows } = problem;
  const inputs = equation.features.map((feature) => data.address(feature));
  if (effort === "fine") chosen.evaluateDD(rows, inputs, columns);
  else chosen.evaluate(rows, inputs, null, columns.high);
  const weights = data.address(problem.inputs + 1);
  const workingBasis = chosen.finalised((own) => factorise(columns.high, own, rows, weights));
  problem.fit(
    weighted,
    workingBasis.constant,
    uploadOperations(workingBasis),
    rankTolerance,
    effort,
  );
  return workingBasis;
}

/** The kernel's numbers can be scaled by this without overflow. */
const MAX_UNIT = 1e100;

/** Brings the coefficients and their errors to the caller's units, and sums any weights. False if a unit is out of range. */
export function completeRecords(
  problem: SmallProblem,
  workingBasis: WorkingBasis | null,
  weighted: boolean,
): boolean {
  const { m, groups, offsets } = problem;
  for (let k = 0; workingBasis && k < m; k++) {
    const { exponent, divisor } = workingBasis.unit(k);
    const unit = timesPowerOfTwo(1, -exponent);
    if (!(unit > 1 / MAX_UNIT && unit < MAX_UNIT)) return false;
    for (let g = 0; g < groups; g++) {
      const at = problem.record(g) + END + k;
      heap[at] = (heap[at] / divisor) * unit + 0;
      heap[at + m] *= unit / Math.abs(divisor);
    }
  }
  for (let g = 0; weighted && g < groups; g++) {
    for (let row = heap[offsets + g], end = heap[offsets + g + 1]; row < end; row += TILE_ROWS) {
      const weights = problem.data.address(problem.inputs + 1, row);
      const { sum, logarithm } = sumWeights(Math.min(end - row, TILE_ROWS), weights);
      heap[problem.record(g) + WEIGHT_SUM] += sum;
      heap[problem.record(g) + LOG_WEIGHTS] += logarithm;
    }
  }
  return true;
}

/** The rows of the triangular factor of some columns under the weights. */
function factorise(columns: Panel, own: readonly number[], n: number, weights: number): number[][] {
  const whitened = Panel.allocate(own.length, n);
  const r = Panel.allocate(own.length, own.length);
  const roots = Panel.allocate(1, n).at;
  rootWeights(n, weights, 1, roots);
  own.forEach((column, k) => multiply(n, columns.address(column), roots, whitened.address(k)));
  householderUpdate(n, whitened, r);
  return own.map((_, i) => own.map((_, j) => r.get(i, j)));
}

function uploadOperations(workingBasis: WorkingBasis): Operations {
  const stages = CONVERSION.map((stage) => workingBasis.operations(stage));
  const [uncentring] = stages;
  const rounding = workingBasis.operations("rounding");
  const all = ([] as typeof rounding).concat(...stages, rounding);
  return {
    table: new OperationTable(all).at,
    count: all.length - rounding.length,
    uncentring: uncentring.length,
    rounding: rounding.length,
  };
}
