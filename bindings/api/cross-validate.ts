import { checkChoice, checkInteger } from "../core/checks.js";
import { count, NumericalError, show } from "../core/errors.js";
import { checkState } from "../core/limits.js";
import { tabulate, timesPowerOfTwo } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { allocate, integers, scoped } from "../core/workspace.js";
import { isList } from "../data/table.js";
import type { Column, Data, Matrix, Predictors } from "../data/types.js";
import type { RowCounts } from "../design/counts.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import { asStatistic, type Statistic } from "../inference/statistic.js";
import type { QrFactor } from "../linalg/qr-factor.js";
import { factorPass, feed, type Feeding } from "../passes/factor.js";
import { assignFolds, type Partition, Partitioner } from "../passes/partitioner.js";
import { type Request, type Result, run, runPass } from "../passes/pass.js";
import { RowSpace } from "../passes/row-space.js";
import { Reader, type Reading } from "../passes/tiles/reader.js";
import { Whitener } from "../passes/tiles/whiten.js";
import { reduce } from "../solvers/linear/reduce.js";
import { finalReduction, type Strategy } from "../solvers/linear/reduction.js";
import { type Solution, varianceFactor } from "../solvers/linear/report.js";
import { solve } from "../solvers/linear/solve.js";
import {
  checkFitOptions,
  FIT_OPTIONS,
  type FitOptions,
  type Pooling,
  pose,
  readArguments,
  type Separate,
} from "./options.js";

export interface CrossValidationOptions extends FitOptions {
  /** How many folds, 10 by default. Or each row's fold, numbered from 0. */
  readonly folds?: number | ArrayLike<number>;
  readonly method?: "auto" | "qr";
  readonly refine?: "auto" | false;
}

export interface CrossValidation<S extends Statistic = Statistic> {
  /** The mean of rᵀWr over the observations, each predicted from the other folds. */
  readonly meanSquaredError: S;
  /** The same within each fold. For separate outputs it is folds×q, row-major. */
  readonly foldErrors: Float64Array;
  /** How many observations each fold has. */
  readonly foldSizes: Float64Array;
  /** How many observations the other folds say nothing about, such as the only one of a level. They are in no mean. */
  readonly inestimable: number;
}

/** Estimates the error on unseen rows. It reads the data once, and fits and scores every fold from triangles. */
export function crossValidate(
  x: Predictors,
  y: Column,
  options?: CrossValidationOptions,
): CrossValidation<number>;
export function crossValidate(
  x: Predictors,
  y: Data,
  options: CrossValidationOptions & Pooling,
): CrossValidation<number>;
export function crossValidate(
  x: Predictors,
  y: Matrix,
  options?: CrossValidationOptions & Separate,
): CrossValidation<Float64Array>;
export function crossValidate(
  x: Predictors,
  y: Data,
  options?: CrossValidationOptions,
): CrossValidation;
export function crossValidate(
  x: Predictors,
  y: Data,
  options?: CrossValidationOptions,
): CrossValidation {
  const given = checkFitOptions(options, [...FIT_OPTIONS, "folds"]);
  checkChoice("method in crossValidate()", given.method ?? "auto", ["auto", "qr"]);
  checkChoice("refine in crossValidate()", given.refine ?? "auto", ["auto", false]);
  const { design, batch, strategy: asked } = pose(readArguments("x", x, y, given));
  const strategy: Strategy = { ...asked, method: "qr", refine: false };
  const partition = readPartition(given.folds ?? 10, batch.x.rows);
  const width = design.unknowns + design.responses;
  checkState(
    partition.folds * width * Math.max(width, 64),
    count(partition.folds, "fold"),
    "Use fewer folds, or the press of diagnose().",
  );

  // The solver chooses a preconditioner as for any fit, but its pass over all the rows is dealt out on the way.
  let dealt!: Dealt;
  const respond = (request: Request, reader: Reader): Result => {
    if (request.pass !== factorPass || request.reading.spans) return runPass(request, reader);
    dealt = deal(reader, partition, request.args as Feeding, request.reading);
    const state = dealt.valid ? dealt.factors.reduce(together).data : null;
    return { state, counts: dealt.counts };
  };
  const whole = scoped(() =>
    run(reduce(design, batch.x.rows, strategy), new Reader(design, batch), respond),
  );
  const { preconditioner, counts } = whole;
  const { observations } = counts;
  const { factors, sizes: foldSizes, dimensions } = dealt;
  if (foldSizes.includes(0)) {
    throw new RangeError(
      `fold ${foldSizes.indexOf(0)} of ${partition.folds} gets none of the ${count(observations, "observation")}`,
    );
  }

  const fits = allButEach(factors).map((factor, fold) => {
    const rest = {
      ...counts,
      observations: observations - foldSizes[fold],
      dimensions: counts.dimensions - dimensions[fold],
    };
    try {
      const training = finalReduction({ preconditioner, factor, counts: rest }, strategy);
      return inWorkingBasis(preconditioner, run(solve(training, strategy, false)));
    } catch (error) {
      throw error instanceof NumericalError
        ? new NumericalError(`without fold ${fold}, ${error.message}`, error.column)
        : error;
    }
  });

  // Where a fold holds all the rows that determine some term, the others cannot predict those. They
  // are dealt to one more fold, which is not scored.
  const doubtful = fits.map((fit) =>
    fit.nullVectors.length > whole.rank.aliased.length * design.unknowns ? fit : null,
  );
  const scored = doubtful.some(Boolean)
    ? scoped(() => {
        const reader = new Reader(design, batch);
        return deal(reader, setAside(preconditioner, reader, partition, doubtful), {
          preconditioner,
        });
      })
    : dealt;
  const inestimable = scored.sizes[partition.folds] ?? 0;

  const pool = new SumsOfSquares(preconditioner);
  const sums = fits.map(({ working }, fold) =>
    pool
      .squares(scored.factors[fold].misfit(working))
      .map((sum, k) => timesPowerOfTwo(sum, 2 * pool.exponents[k])),
  );
  const totals = sums[0].map((_, k) =>
    sums.reduce((total, own) => total + own[k] / (observations - inestimable), 0),
  );
  return {
    meanSquaredError: asStatistic(design, totals),
    foldErrors: Float64Array.from(
      sums.flatMap((own, fold) => own.map((sum) => sum / scored.sizes[fold])),
    ),
    foldSizes,
    inestimable,
  };
}

type Trained = Pick<Solution, "working" | "nullVectors" | "covarianceFactor">;

/** A solution's vectors for the columns of the preconditioner that it started from, which deciding the rank may have left. */
function inWorkingBasis(preconditioner: Preconditioner, solution: Solution): Trained {
  const m = preconditioner.design.unknowns;
  const operations = preconditioner.changeTo(solution.preconditioner).reverse();
  const convert = (vectors: Float64Array): Float64Array => {
    for (let at = 0; at < vectors.length; at += m) {
      for (const { target, source, factor } of operations)
        vectors[at + source] += factor * vectors[at + target];
    }
    return vectors;
  };
  return {
    working: convert(solution.working),
    nullVectors: convert(solution.nullVectors),
    covarianceFactor: convert(varianceFactor(solution)),
  };
}

interface Dealt extends Pick<Partitioner, "sizes" | "dimensions"> {
  readonly counts: RowCounts;
  readonly valid: boolean;
  readonly factors: readonly QrFactor[];
}

/** One pass that reduces each fold to a triangle. */
function deal(reader: Reader, partition: Partition, feeding: Feeding, reading?: Reading): Dealt {
  return scoped(() => {
    const partitioner = new Partitioner(feeding.preconditioner, reader, partition);
    const { visit, finish } = feed(reader, feeding, (rows, panel) => partitioner.take(rows, panel));
    const counts = reader.each(visit, reading);
    const factors = partitioner.factors();
    return {
      counts,
      valid: finish(),
      factors,
      sizes: partitioner.sizes,
      dimensions: partitioner.dimensions,
    };
  });
}

/** The same partition with one more fold, for the rows that their own fold's fit, if given, cannot estimate. */
function setAside(
  preconditioner: Preconditioner,
  reader: Reader,
  partition: Partition,
  fits: readonly (Trained | null)[],
): Partition {
  const { tile, design, batch } = reader;
  const vectors = (values: Float64Array): Panel =>
    Panel.from(values, values.length / design.unknowns, design.unknowns);
  const spaces = fits.map(
    (fit) =>
      fit && new RowSpace(vectors(fit.nullVectors), vectors(fit.covarianceFactor), tile.height),
  );
  const labels = new Int32Array(batch.x.rows);
  const assigned = allocate(tile.height);
  const whitener = new Whitener(reader, preconditioner);
  let observations = 0;
  reader.each((rows) => {
    assignFolds(partition, tile, observations, assigned);
    observations += rows;
    const folds = integers.slice(assigned / 4, assigned / 4 + rows);
    folds.forEach((fold, i) => (labels[tile.position(i)] = fold));
    whitener.emit(rows, (_, panel) => {
      for (const fold of new Set(folds)) {
        for (const i of spaces[fold]?.outside(rows, panel) ?? [])
          if (folds[i] === fold) labels[tile.position(i)] = partition.folds;
      }
    });
  });
  return { folds: partition.folds + 1, labels };
}

function readPartition(folds: unknown, rows: number): Partition {
  const labels = isList(folds)
    ? Int32Array.from(folds, (label, row) => {
        if (Number.isInteger(label) && (label as number) >= 0 && (label as number) < rows)
          return label as number;
        throw new RangeError(
          `folds[${row}] must be an integer that numbers the folds from 0, got ${show(label)}`,
        );
      })
    : null;
  if (labels && labels.length !== rows)
    throw new RangeError(`folds must have ${count(rows, "row")} like x, got ${labels.length}`);
  const number = checkInteger(
    "the number of folds",
    labels ? labels.reduce((most, label) => Math.max(most, label + 1), 0) : folds,
    2,
  );
  if (number > rows)
    throw new RangeError(
      `there cannot be more folds than the ${count(rows, "row")}, got ${number}`,
    );
  return { folds: number, labels };
}

const together = (a: QrFactor, b: QrFactor): QrFactor => a.merge(b);

/** For each triangle, all the others merged: those before it with those after it. */
function allButEach(factors: readonly QrFactor[]): QrFactor[] {
  const running = (list: readonly QrFactor[]): QrFactor[] => {
    let sum: QrFactor | undefined;
    return list.map((factor) => (sum = sum ? together(sum, factor) : factor));
  };
  const upTo = running(factors);
  const from = running([...factors].reverse()).reverse();
  return tabulate(factors.length, (k) =>
    [upTo[k - 1], from[k + 1]].filter(Boolean).reduce(together),
  );
}
