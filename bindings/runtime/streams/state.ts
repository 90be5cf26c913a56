// What an accumulator remembers of its rows, and how batches and other states are added to it.

import { ROUNDOFF } from "../../core/error-model.js";
import { count } from "../../core/errors.js";
import { scalingExponent, tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { type Batch, makeBatch } from "../../data/batch.js";
import { readTable } from "../../data/forms.js";
import type { Shape } from "../../data/table.js";
import { mergeCounts, NO_ROWS, type RowCounts } from "../../design/counts.js";
import { Design, type Layout, type Specification } from "../../design/design.js";
import { REACH } from "../../design/preconditioning/chebyshev.js";
import type { ColumnStatistics } from "../../design/preconditioning/column-statistics.js";
import {
  type DataStatistics,
  emptyStatistics,
  mergeStatistics,
} from "../../design/preconditioning/data-statistics.js";
import { growth } from "../../design/preconditioning/growth.js";
import { adapted, Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { DenseFactor } from "../../linalg/dense-factor.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/make-factor.js";
import { PairwiseReduction } from "../../linalg/pairwise.js";
import { QrFactor } from "../../linalg/qr-factor.js";
import { accumulate } from "../../passes/factor.js";
import { discoverLevels, referencesOf, seenIn, withLevels } from "../../passes/levels.js";
import { runPass, type Task } from "../../passes/pass.js";
import { statisticsPass } from "../../passes/statistics.js";
import { Reader } from "../../passes/tiles/reader.js";
import { finalReduction, type Strategy } from "../../solvers/linear/reduction.js";
import { steepness } from "../../solvers/linear/rounded-input.js";
import type { Solution } from "../../solvers/linear/solution.js";
import { solve } from "../../solvers/linear/solve.js";
import { align } from "./align.js";
import { storedAs, withDates } from "./designs.js";
import type { Step } from "./forgetting.js";
import { summarise } from "./shortcut.js";

/**
 * All that is remembered of the batches so far. It never changes.
 *
 * Its preconditioner follows the statistics of all its rows, so an early batch that says little
 * about the rest costs no accuracy.
 */
export interface AccumulatorState {
  readonly statistics: DataStatistics;
  readonly counts: RowCounts;
  readonly pairwise: PairwiseReduction<Preconditioner>;
}

/** Rows that are read only once leave no second try, so "auto" means QR. */
export function methodOf({ method }: Strategy): Method {
  return method === "cholesky" ? "cholesky" : "qr";
}

export function emptyState(design: Design, method: Method): AccumulatorState {
  const refusal = design.inputs.find(({ unstreamable }) => unstreamable)?.unstreamable;
  if (refusal) throw new TypeError(refusal);
  const statistics = emptyStatistics(design);
  const preconditioner = Preconditioner.choose(design, statistics);
  const pairwise = new PairwiseReduction(makeFactor(method, design.shape), preconditioner);
  return { statistics, counts: NO_ROWS, pairwise };
}

export function designOf({ pairwise }: AccumulatorState): Design {
  return pairwise.preconditioner.design;
}

/** The same rows, under a preconditioner that also suits further rows with these statistics. */
function precondition(state: AccumulatorState, more: DataStatistics): AccumulatorState {
  const statistics = mergeStatistics(state.statistics, more);
  const pairwise = state.pairwise.moveTo(Preconditioner.choose(designOf(state), statistics));
  return { ...state, statistics, pairwise };
}

/**
 * A state of version 1 has not centred the columns before its constant. Doing so now does not bring
 * back the digits that were lost, so `smallestPivot` records them for the error estimate.
 */
function centred(state: AccumulatorState): AccumulatorState {
  const { preconditioner } = state.pairwise;
  if (preconditioner.design.storage === "sparse" || preconditioner.nested() === preconditioner)
    return state;
  const next = Preconditioner.choose(preconditioner.design, state.statistics);
  const shifts = preconditioner.changeTo(next).filter(({ target, source }) => source > target);
  if (shifts.length === 0) return state;

  const pairwise = state.pairwise.moveTo(next);
  const factor = pairwise.total() as DenseFactor;
  // Gram sums lose the square of what Householder's columns do.
  const [sizes, power] =
    factor instanceof QrFactor
      ? [factor.columnNorms(), 1]
      : [tabulate(factor.width, (k) => Math.abs(factor.entry(k, k))), 2];
  const left = shifts.reduce(
    (least, { target, source, factor }) =>
      Math.min(least, sizes[target] / (Math.abs(factor) ** power * sizes[source])),
    1,
  );
  const smallestPivot = state.counts.smallestPivot * Math.max(left, ROUNDOFF);
  return { ...state, pairwise, counts: { ...state.counts, smallestPivot } };
}

/** The same rows under a design that may have more levels. */
function grow(before: AccumulatorState, design: Design): AccumulatorState {
  const state = centred(before);
  const { preconditioner: earlier } = state.pairwise;
  if (design === earlier.design) return state;
  const preconditioner = adapted(earlier, design);
  const factor = state.pairwise.total().recombine(growth(preconditioner, earlier), design.shape);
  const pairwise = new PairwiseReduction(factor.like(), preconditioner).include(factor);
  return { ...state, pairwise };
}

/** The columns that the first batch has fixed for all later ones. */
export interface BatchShape {
  readonly x: Shape;
  readonly y: Shape;
}

export function shapeOf(design: Design): BatchShape {
  return { x: design.predictors, y: design.layout.outputs };
}

export function readBatch(
  shape: BatchShape | undefined,
  x: unknown,
  y: unknown,
  weighting: object,
): Batch {
  return makeBatch(readTable("x", x, shape?.x), readTable("y", y, shape?.y), weighting);
}

/** The design for a first batch. `outputs` is how many columns y was said to have. */
export function designFor(
  specification: Specification,
  layout: Layout,
  outputs: number | null,
): Design {
  const { basis, metric, penalised } = specification;
  if (metric && penalised && basis.kind === "scalar" && layout.weighting === "rows") {
    throw new RangeError(
      "under a metric, ridge changes what is accumulated, so it must be given from the first row",
    );
  }
  if (outputs !== null && outputs !== layout.outputs.cols) {
    throw new RangeError(
      `y must have ${count(outputs, "column")}, as outputs says, got ${layout.outputs.cols}`,
    );
  }
  const design = new Design(specification, {
    ...layout,
    plain: outputs === null ? layout.plain : outputs === 1,
  });
  // A dense factor cannot become sparse, and levels that are yet to be found may be many.
  const open = design.sources.some(({ open }) => open);
  return storedAs(design, layout.storage ?? (open ? "sparse" : design.storage));
}

/** The design with any levels and dates that are new in a batch. */
export function widenDesign(design: Design, batch: Batch): Design {
  const dates = design.sources.flatMap(({ column }) =>
    batch.x.holdsDates(column) ? design.predictorNames[column] : [],
  );
  return discoverLevels(withDates(design, dates), batch);
}

export function addBatch(before: AccumulatorState, batch: Batch): AccumulatorState {
  const design = widenDesign(designOf(before), batch);
  const state = grow(before, design);
  return scoped(() => {
    const reader = new Reader(design, design.select(batch));
    const summary = summarise(reader, state.pairwise.leaf.method);
    if (summary) {
      const { statistics, pairwise } = precondition(state, summary.statistics);
      const factor = summary.factor.transform(
        summary.preconditioner.changeTo(pairwise.preconditioner),
      );
      const counts = mergeCounts(state.counts, summary.counts);
      return { statistics, pairwise: pairwise.include(factor), counts };
    }
    const more = runPass({ pass: statisticsPass, args: null, reading: {} }, reader).state;
    const { statistics, pairwise } = precondition(state, more);
    const { visit, finish } = accumulate(reader, pairwise, pairwise);
    const counts = reader.each(visit);
    return {
      statistics,
      pairwise: finish() ?? pairwise,
      counts: mergeCounts(state.counts, counts),
    };
  });
}

/** A state fades no further than to this mass, whose square is among the least of doubles. */
const LEAST_MASS = 2 ** -530;

function massOf({ statistics }: AccumulatorState): number {
  return statistics.outputs.reduce((most, own) => Math.max(most, own.mass), 0);
}

/** Rows that have faded to the least mass only stand in until new observations come, and then leave no trace. */
export function advance(state: AccumulatorState, { batch, halvings }: Step): AccumulatorState {
  const earlier = faded(state, halvings);
  const after = addBatch(earlier, batch);
  const mass = massOf(earlier);
  const spent = mass > 0 && mass < 2 * LEAST_MASS;
  if (!spent || after.counts.observations === state.counts.observations) return after;
  const empty = emptyState(designOf(state), state.pairwise.leaf.method);
  return addBatch({ ...empty, counts: { ...state.counts, weightSum: 0 } }, batch);
}

/**
 * The statistics of rows whose root weights are multiplied by `share`. Extremes would outlast their rows
 * and spoil every later preconditioner, so they close in on the mean as fast as weighted powers of this degree fall.
 */
function lighter(own: ColumnStatistics, share: number, degree: number): ColumnStatistics {
  const { min, max, mean, deviation, mass } = own;
  const [kept, least] = [share ** (1 / degree), REACH * deviation];
  const low = Math.max(min, mean - Math.max(kept * mean - kept * min, least));
  const high = Math.min(max, mean + Math.max(kept * max - kept * mean, least));
  // A column that has varied must not pass for a constant.
  return { ...own, ...(low < high && { min: low, max: high }), mass: mass * share };
}

/** The same rows with their weights halved so many times, which need not be whole. */
export function faded(state: AccumulatorState, halvings: number): AccumulatorState {
  const { statistics, counts, pairwise } = state;
  const mass = massOf(state);
  const power = Math.min(halvings / 2, Math.log2(mass) - Math.log2(LEAST_MASS));
  if (!(power > 0)) return state;
  const { design, equations, outputs, weightExponent } = pairwise.preconditioner;
  const degree = steepness(design);
  const next = {
    inputs: statistics.inputs.map((all) => all.map((own) => lighter(own, 2 ** -power, degree))),
    outputs: statistics.outputs.map((own) => lighter(own, 2 ** -power, 1)),
  };
  const preconditioner = new Preconditioner(
    design,
    equations,
    outputs,
    scalingExponent(mass * 2 ** -power),
  );
  const factor = 2 ** (weightExponent - preconditioner.weightExponent - power);
  const total = pairwise
    .total()
    .transform(
      tabulate(design.unknowns + design.responses, (k) => ({ target: k, source: k, factor })),
    );
  return {
    statistics: next,
    counts: { ...counts, weightSum: counts.weightSum * 2 ** (-2 * power) },
    pairwise: new PairwiseReduction(total.like(), preconditioner).include(total),
  };
}

/** It asks for no pass unless the rows are `readable`. */
export function solveState(
  { pairwise, counts }: AccumulatorState,
  strategy: Strategy,
  readable: boolean,
): Task<Solution> {
  const reduced = { preconditioner: pairwise.preconditioner, factor: pairwise.total(), counts };
  return solve(finalReduction(reduced, strategy), strategy, readable);
}

/** A design with the levels and the dates of another too. */
export function united(own: Design, other: Design): Design {
  const dated = withDates(own, other.layout.dates ?? []);
  return withLevels(
    other.storage === "dense" ? storedAs(dated, "dense") : dated,
    other.sources.map(({ column }) => seenIn(other, column)),
    other.sources.map((_, k) => referencesOf(other, k)),
  );
}

export function mergeStates(first: AccumulatorState, second: AccumulatorState): AccumulatorState {
  const [a, b] = [designOf(first), designOf(second)];
  const mine = grow(first, united(a, b));
  const theirs = grow(second, united(b, a));
  const counts = mergeCounts(mine.counts, theirs.counts);
  const alignment = align(designOf(mine), designOf(theirs), counts);
  const { statistics, pairwise } = precondition(mine, alignment.statistics(theirs.statistics));
  const factor = alignment.factor(theirs.pairwise, pairwise.preconditioner);
  return { statistics, pairwise: pairwise.include(factor), counts };
}
