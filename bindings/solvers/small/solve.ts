// The short way for small problems: one call of the kernel in assembly/small, which declines whatever
// it cannot vouch for. Everything here allocates in the caller's scope.

import { householderUpdate } from "../../core/blas.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import {
  END,
  ERROR_ESTIMATE,
  EXPLAINED,
  OBSERVATIONS,
  type Operations,
  PLAIN,
  SmallProblem,
  SQUARES,
} from "../../core/small.js";
import { sumWeights } from "../../core/tile-ops.js";
import { heap, scoped, view } from "../../core/workspace.js";
import { type Batch, isRounded } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import { describer } from "../../design/preconditioning/column-statistics.js";
import { CONVERSION, type WorkingBasis } from "../../design/preconditioning/working-basis.js";
import { isSmall } from "../linear/reduce.js";
import type { Strategy } from "../linear/reduction.js";
import { SmallSolution, type WeightSums } from "./solution.js";

/** Whether a model and its options suit the short way: one output, no callback, and no named method or penalty. */
export function isShort(design: Design, strategy: Strategy, { blocks }: Batch): boolean {
  return (
    strategy.method === "auto" &&
    strategy.refine !== false &&
    strategy.ridge === 0 &&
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
  const m = design.unknowns;
  if (rows <= m || !(isSmall(design, rows) || isFaster(design, rows))) return null;
  const problem = new SmallProblem(m, design.sources.length, rows, 1);
  if (!load(problem, batch, start, rows)) return null;
  const weighted = batch.weights !== null;
  const n = weighted ? problem.dropWeightless() : rows;
  if (n <= m) return null;

  const plain = design.identity;
  const workingBasis = plain ? null : writeColumns(design, problem, n, weighted);
  if (!plain && !workingBasis) return null;
  const operations = workingBasis ? uploadOperations(workingBasis) : PLAIN;
  heap[problem.offsets] = 0;
  heap[problem.offsets + 1] = n;
  problem.fit(1, weighted, workingBasis?.constant ?? 0, operations, rankTolerance, true);
  if (!(heap[problem.records + ERROR_ESTIMATE] > 0)) return null;

  const saved = problem.save();
  for (let k = 0; workingBasis && k < m; k++) {
    const { exponent, divisor } = workingBasis.unit(k);
    const unit = timesPowerOfTwo(1, -exponent);
    if (!(unit > 1 / MAX_UNIT && unit < MAX_UNIT)) return null;
    saved[END + k] = (saved[END + k] / divisor) * unit + 0;
    saved[END + m + k] *= unit / Math.abs(divisor);
  }
  const sums = weighted ? sumAllWeights(n, problem.data.address(problem.inputs + 1)) : null;
  return new SmallSolution(design, workingBasis, saved, problem.condition(), sums);
}

/** The kernel's numbers can be scaled by this without overflow. */
const MAX_UNIT = 1e100;

/** Copies rows in. Returns false if a bigint was rounded, since the kernel cannot tell what that has cost. */
function load({ data, inputs }: SmallProblem, batch: Batch, start: number, rows: number): boolean {
  batch.x.copy(start, rows, data);
  batch.y?.copyColumn(0, start, rows, data.address(inputs));
  batch.weights?.copyColumn(0, start, rows, data.address(inputs + 1));
  return !isRounded(batch);
}

function sumAllWeights(n: number, weights: number): WeightSums {
  const first = sumWeights(Math.min(n, TILE_ROWS), weights);
  if (n <= TILE_ROWS) return first;
  const { sum, logarithm } = sumAllWeights(n - TILE_ROWS, weights + 8 * TILE_ROWS);
  return { sum: first.sum + sum, logarithm: first.logarithm + logarithm };
}

/** Chooses the working basis as the general solver does, and has it write its columns. Null if an input is not finite. */
function writeColumns(
  { equations: [equation] }: Design,
  problem: SmallProblem,
  n: number,
  weighted: boolean,
): WorkingBasis | null {
  const { data, columns } = problem;
  const weights = data.address(problem.inputs + 1);
  if (!weighted) heap.fill(1, weights >>> 3, (weights >>> 3) + n);
  const describe = describer(n, weights);
  const inputs = equation.features.map((feature) => data.address(feature));
  const statistics = inputs.map((input, k) =>
    equation.inputs[k].learns === "quantiles"
      ? { ...describe(input), sample: view(input, n).slice().sort() }
      : describe(input),
  );
  if (!statistics.every(({ deviation }) => deviation < Infinity)) return null;

  const workingBasis = equation.workingBasis(statistics);
  workingBasis.evaluateDD(n, inputs, columns);
  return workingBasis.finalised((own) => factorise(columns.high, own, n, weights));
}

/** The rows of the triangular factor of some columns under the weights. */
function factorise(columns: Panel, own: readonly number[], n: number, weights: number): number[][] {
  const whitened = Panel.allocate(own.length, n);
  const r = Panel.allocate(own.length, own.length);
  own.forEach((column, k) => {
    for (let i = 0; i < n; i++)
      whitened.set(k, i, columns.get(column, i) * Math.sqrt(heap[(weights >>> 3) + i]));
  });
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

/** Whether the terms are the inputs, perhaps after a constant, so that many groups can share a call. */
export function hasPlainTerms({ identity, specification, unknowns }: Design): boolean {
  const { description } = specification.basis;
  return (
    identity || (description.name === "polynomial" && description.degree === 1 && unknowns === 2)
  );
}

/** Each group's figures, after those of the one before. */
export type GroupFields = Record<
  | "coefficients"
  | "standardErrors"
  | "rank"
  | "observations"
  | "residualSumOfSquares"
  | "residualStandardDeviation"
  | "rSquared",
  Float64Array
>;

/** How many groups go to the kernel at once, and how many of their values: few enough to stay in cache. */
const MAX_GROUPS = 128;
const MAX_VALUES = 4096;

/** Fits each range of rows to plain terms, and calls `decline` for those that it leaves out. */
export function fitGroups(
  design: Design,
  { rankTolerance, refine }: Strategy,
  batch: Batch,
  offsets: Float64Array,
  fields: GroupFields,
  decline: (group: number) => void,
): void {
  const m = design.unknowns;
  const inputs = design.sources.length;
  const height = Math.floor(MAX_VALUES / (inputs + 1));
  for (let first = 0, end = 1; end < offsets.length; first = end++) {
    const start = offsets[first];
    if (!isSmall(design, offsets[end] - start)) {
      decline(first);
      continue;
    }
    while (end - first < MAX_GROUPS && offsets[end + 1] - start <= height) end++;
    scoped(() => {
      const rows = offsets[end] - start;
      const problem = new SmallProblem(m, inputs, rows, end - first);
      const usable = load(problem, batch, start, rows);
      for (let g = first; g <= end; g++) heap[problem.offsets + g - first] = offsets[g] - start;
      const weighted = batch.weights !== null;
      if (usable) problem.fit(end - first, weighted, 0, PLAIN, rankTolerance, refine === true);
      for (let g = first, at = problem.records; g < end; g++, at += END + 2 * m) {
        if (usable && heap[at + ERROR_ESTIMATE] > 0) copyRecord(at, m, fields, g);
        else decline(g);
      }
    });
  }
}

function copyRecord(at: number, m: number, fields: GroupFields, g: number): void {
  const memory = heap;
  const squares = memory[at + SQUARES];
  const sigma = Math.sqrt(squares / (memory[at + OBSERVATIONS] - m));
  for (let k = 0; k < m; k++) {
    fields.coefficients[g * m + k] = memory[at + END + k];
    fields.standardErrors[g * m + k] = sigma * memory[at + END + m + k];
  }
  fields.rank[g] = m;
  fields.observations[g] = memory[at + OBSERVATIONS];
  fields.residualSumOfSquares[g] = squares;
  fields.residualStandardDeviation[g] = sigma;
  fields.rSquared[g] = memory[at + EXPLAINED] / (memory[at + EXPLAINED] + squares);
}
