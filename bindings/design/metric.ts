import { choleskyInPlace, dot, solveUpperTransposed } from "../core/blas.js";
import { factorBlocks } from "../core/block-factors.js";
import { exponentOf, tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { notDefinite, readSymmetric, type Square } from "../data/symmetric.js";

/** G, the inverse of the outputs' error covariance. */
export interface Metric extends Square {
  /** √(G⁻¹)ₒₒ: the standard deviation of each output's error, up to a common factor. */
  readonly deviations: readonly number[];
  /** Gₒₒ is near 4 to these powers. */
  readonly exponents: readonly number[];
  readonly logDeterminant: number;
}

export function readMetric(value: unknown): Metric {
  const square = readSymmetric("metric", value);
  const metric = factorMetric(square);
  if (!square.single || hasFullRank(square)) return metric;
  throw new RangeError(
    "metric must be positive definite, but is singular to the single precision of its entries. " +
      "Give singular weights as weightBlocks.",
  );
}

/** A stored metric has been used already, so its rank is not judged again. */
export function restoreMetric(entries: Float64Array): Metric {
  return factorMetric(readSymmetric("metric", entries));
}

/** By the rule for weight blocks, which a metric becomes when it couples the outputs. */
function hasFullRank({ size, data }: Square): boolean {
  return scoped(() => {
    const block = Panel.from(data, size * size, 1);
    const [factor, pivots] = [size * size, size].map((count) => Panel.allocate(count, 1));
    const { refused, dimensions } = factorBlocks(1, block, factor, pivots);
    return refused < 0 && dimensions === size;
  });
}

function factorMetric({ size, data }: Square): Metric {
  const exponents = tabulate(size, (o) => exponentOf(Math.sqrt(Math.abs(data[o * (size + 1)]))));
  return scoped(() => {
    const r = Panel.from(data, size, size);
    const stopped = choleskyInPlace(r);
    if (stopped >= 0) throw new RangeError(notDefinite("metric", stopped));

    const z = Panel.allocate(1, size);
    const deviations = exponents.map((exponent, o) => {
      // A singular matrix can leave a positive pivot that is nothing but rounding error.
      const pivot = r.get(o, o) / Math.sqrt(data[o * (size + 1)]);
      if (pivot * pivot <= 8 * size * Number.EPSILON)
        throw new RangeError(notDefinite("metric", o));
      z.fill(0).set(0, o, 2 ** exponent);
      solveUpperTransposed(size, r, z.at);
      return Math.sqrt(dot(size, z.at, z.at)) * 2 ** -exponent;
    });
    const logDeterminant = exponents.reduce((sum, _, o) => sum + 2 * Math.log(r.get(o, o)), 0);
    return { size, data, deviations, exponents, logDeterminant };
  });
}
