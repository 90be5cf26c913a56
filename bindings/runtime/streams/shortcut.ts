// A large batch of plain columns is read once. A sample supplies its preconditioner, and the factor
// shows whether the sample could be trusted.

import { ROUNDOFF } from "../../core/error-model.js";
import type { ColumnStatistics } from "../../design/preconditioning/column-statistics.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Factor, Method } from "../../linalg/factor.js";
import type { QrFactor } from "../../linalg/qr-factor.js";
import { run } from "../../passes/pass.js";
import type { Reader, Reading } from "../../passes/tiles/reader.js";
import { isInRange } from "../../solvers/linear/pilot.js";
import { factorRows } from "../../solvers/linear/reduce.js";
import { type Reduced, type Reduction, tryReduction } from "../../solvers/linear/reduction.js";
import { gatherStatistics, sample } from "../../solvers/linear/sampling.js";

const SAMPLE_ROWS = 1024;

/** Cholesky's factor is as good as Householder's if the variance inflation factors are no more than this on average. */
const MAX_INFLATION = 4;

/** A column that was centred near its mean has no larger a cosine than this with the constant. */
const MAX_COSINE = 0.9;

export interface Summarised extends Reduced {
  /** Those of the sample, with the mass of all the rows. */
  readonly statistics: DataStatistics;
}

/** Null if the batch does not suit, or has a fault that a careful reading will name. */
export function summarise(reader: Reader, method: Method): Summarised | null {
  const { design, batch } = reader;
  const size = Math.max(SAMPLE_ROWS, 8 * design.unknowns);
  const plain = design.identity && design.storage === "dense" && !reader.blocks;
  if (!plain || batch.x.rows < 8 * size) return null;
  try {
    return trySample(reader, method, { spans: sample(batch.x.rows, size, 32) });
  } catch (error) {
    if (error instanceof RangeError || error instanceof TypeError) return null;
    throw error;
  }
}

interface Attempt {
  /** The factor as it was summed, and in triangular form. */
  readonly factor: Factor;
  readonly reduction: Reduction;
}

function trySample(reader: Reader, method: Method, sampling: Reading): Summarised | null {
  const { design } = reader;
  const statistics = run(gatherStatistics(sampling), reader);
  const preconditioner = Preconditioner.choose(design, statistics);
  const [constant = -1] = preconditioner.constants;
  // Whether an input ever varies must be known for sure, and only the constant is checked on every row.
  const lead = design.unknowns - design.sources.length;
  if (!statistics.inputs[0].every(({ min, max }, k) => min < max || lead + k === constant))
    return null;

  const reduce = (method: Method, guess: Float64Array | null, reading: Reading): Attempt | null => {
    const feeding = { preconditioner, guess, sampled: true };
    const reduced = run(factorRows(method, feeding, reading), reader);
    if (!reduced?.factor.isFinite()) return null;
    const reduction = tryReduction(reduced, 0, guess);
    return typeof reduction === "number" ? null : { reduction, factor: reduced.factor };
  };
  const pilot = method === "qr" ? reduce("cholesky", null, sampling)?.reduction : null;
  const guess = pilot && isOrthogonal(pilot) ? pilot.rank.factor.solve() : null;
  const found = reduce(guess ? "cholesky" : method, guess, { tentative: true });
  if (!found || !isInRange(found.reduction)) return null;
  const { reduction } = found;
  const triangle = withGuess(reduction.factor as QrFactor, guess);
  if (guess && !(isOrthogonal(reduction) && isNear(reduction.factor as QrFactor, triangle)))
    return null;
  const { counts } = reduction;
  if (!isCentred(triangle, constant) || !(counts.weightSum < Infinity)) return null;

  const whole = (own: ColumnStatistics): ColumnStatistics => ({
    ...own,
    mass: Math.sqrt(counts.weightSum),
  });
  return {
    preconditioner,
    factor: guess ? triangle : found.factor,
    counts,
    statistics: {
      inputs: [statistics.inputs[0].map(whole)],
      outputs: statistics.outputs.map(whole),
    },
  };
}

function isOrthogonal({ rank, factor }: Reduction): boolean {
  return (
    rank.aliased.length === 0 && rank.inverseNorm ** 2 <= MAX_INFLATION * factor.shape.unknowns
  );
}

/**
 * Whether the guess came so near that subtracting the squares of what it missed costs the residual
 * no more than reflections would: a roundoff of ‖y‖·‖r‖.
 */
function isNear(missed: QrFactor, whole: QrFactor): boolean {
  const fitted = whole.columnNorms();
  return missed.columnNorms().every((norm, k) => {
    if (k < whole.shape.unknowns) return true;
    const residual = Math.sqrt(whole.entry(k, k)) + ROUNDOFF * fitted[k];
    return norm * norm <= (fitted[k] + residual) * residual;
  });
}

/** The factor of the responses themselves, from that of what a guess left of them. */
function withGuess(factor: QrFactor, guess: Float64Array | null): QrFactor {
  const { unknowns } = factor.shape;
  const result = factor.like(factor.data.slice());
  guess?.forEach((value, at) => {
    const [v, k] = [Math.floor(at / unknowns), at % unknowns];
    for (let i = 0; i <= k; i++)
      result.data[factor.index(i, unknowns + v)] += factor.entry(i, k) * value;
  });
  for (let k = unknowns; k < factor.width; k++)
    result.data[factor.index(k, k)] = Math.max(0, factor.entry(k, k));
  return result;
}

function isCentred(factor: QrFactor, constant: number): boolean {
  if (constant < 0) return true;
  const { unknowns } = factor.shape;
  const norms = factor.columnNorms();
  return norms.every((norm, k) => {
    let product = 0;
    for (let i = 0; i <= Math.min(constant, k); i++)
      product += factor.entry(i, constant) * factor.entry(i, k);
    const rest = k < unknowns ? 0 : factor.entry(k, k);
    const limit = MAX_COSINE * norms[constant] * Math.sqrt(norm * norm + rest);
    return k === constant || Math.abs(product) <= limit;
  });
}
