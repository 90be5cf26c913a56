import { exponentOf, tabulate } from "../numbers.js";
import { Panel } from "../wasm/panel.js";
import { kernels, scoped } from "../wasm/workspace.js";
import { factorRows, notDefinite, readSymmetric, type Square } from "./symmetric.js";

/** G, the inverse of the outputs' error covariance. */
export interface Metric extends Square {
  /** √(G⁻¹)ₒₒ: the standard deviation of each output's error, up to a common factor. */
  readonly deviations: readonly number[];
  /** Gₒₒ is near 4 to these powers. */
  readonly exponents: readonly number[];
  readonly logDeterminant: number;
}

export function readMetric(value: unknown): Metric {
  const { size, data } = readSymmetric("metric", value);
  const exponents = tabulate(size, (o) => exponentOf(Math.sqrt(Math.abs(data[o * (size + 1)]))));
  return scoped(() => {
    const r = Panel.from(data, size, size);
    const stopped = factorRows(r, size);
    if (stopped >= 0) throw new RangeError(notDefinite("metric", stopped));

    const z = Panel.allocate(1, size);
    const deviations = exponents.map((exponent, o) => {
      // A singular matrix can leave a positive pivot that is nothing but rounding error.
      const pivot = r.get(o, o) / Math.sqrt(data[o * (size + 1)]);
      if (pivot * pivot <= 8 * size * Number.EPSILON)
        throw new RangeError(notDefinite("metric", o));
      z.fill(0).set(0, o, 2 ** exponent);
      kernels.solveUpperTransposed(size, r.at, r.stride, z.at);
      return Math.sqrt(kernels.dot(size, z.at, z.at)) * 2 ** -exponent;
    });
    const logDeterminant = exponents.reduce((sum, _, o) => sum + 2 * Math.log(r.get(o, o)), 0);
    return { size, data, deviations, exponents, logDeterminant };
  });
}
