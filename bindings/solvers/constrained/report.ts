// Each minimum as the fit that it would be if its active constraints were equalities.

import { ROUNDOFF, ZERO_TERM } from "../../core/error-model.js";
import { norm, tabulate, timesPowerOfTwo } from "../../core/numbers.js";
import { domainOf } from "../../design/counts.js";
import { probeRanges } from "../../design/fingerprint.js";
import { predictErrors } from "../linear/accuracy.js";
import { constantSpace } from "../linear/explained.js";
import { momentsOf } from "../linear/moments.js";
import { checkRepresentable } from "../linear/report.js";
import type { Solution } from "../linear/solution.js";
import type { ConstrainedProblem } from "./problem.js";

/** A row is estimable if it obeys a dependence to this share of its terms. */
const ESTIMABLE = 1e-8;

/** What a solution says of the directions that the active constraints leave. */
type Face = Pick<Solution, "covarianceFactor" | "nullVectors" | "aliased" | "parameters">;

/** Solves for one response after another. */
export function report(problem: ConstrainedProblem): Solution {
  const { reduction, requirements, method, rows, norms } = problem;
  const { preconditioner, factor, rank, counts, guess } = reduction;
  const { design, weightExponent } = preconditioner;
  const { unknowns: m, responses: q } = design;
  const { point, origin, end } = method;
  const arrays = (count: number, length: number): Float64Array[] =>
    tabulate(count, () => new Float64Array(length));
  const [working, coefficients, standardErrors, unscaledErrors] = arrays(4, m * q);
  const [residualSumOfSquares, residualStandardDeviation, unexplained] = arrays(3, q);
  const atLimit = new Uint8Array(rows.length * q);
  const constants = constantSpace(reduction, (k) =>
    norms.map((_, i) => (i <= k ? factor.entry(i, k) : 0)),
  );
  const z = origin.subarray(0, m);
  let face: Face | undefined;
  let shared = true;
  let errorEstimate = ROUNDOFF;

  for (let v = 0; v < q; v++) {
    problem.solve(v);
    const { exponent } = preconditioner.outputs[v];
    const least = Math.max(factor.residualGram(v, v), 0);
    const squares = least + norm(point, m - method.free, method.free) ** 2;
    const total = least + norm(constants.beyond(z)) ** 2;
    const freedom = counts.dimensions - method.free;
    const sigma = freedom > 0 ? Math.sqrt(squares / freedom) : NaN;
    residualSumOfSquares[v] = freedom && timesPowerOfTwo(squares, 2 * (exponent + weightExponent));
    residualStandardDeviation[v] = timesPowerOfTwo(sigma, exponent + weightExponent);
    unexplained[v] = total > 0 ? squares / total : NaN;

    face ??= faceOf(problem);
    shared &&= method.free === face.parameters;
    for (let i = 0; i < rows.length; i++) {
      atLimit[i * q + v] = Math.abs(method.sideOf(m + i));
      shared &&= atLimit[i * q + v] === atLimit[i * q];
    }

    const size = method.size();
    const free = { method: reduction.method, guess, rank: { inverseNorm: method.inverseNorm() } };
    const error = predictErrors(free, size, size, Math.sqrt(squares)).fitted;
    for (let k = 0; k < m; k++) {
      const at = k * q + v;
      working[v * m + k] = point[end + k] / norms[k];
      const side = method.sideOf(m + k);
      if (side !== 0) {
        coefficients[at] =
          (side < 0 ? requirements.bounds[k].lower : requirements.bounds[k].upper) + 0;
        standardErrors[at] = unscaledErrors[at] = NaN;
        continue;
      }
      const power = rows[k].exponent;
      const deviation = method.held.includes(m + k, method.free) ? NaN : method.deviation(m + k);
      coefficients[at] = timesPowerOfTwo(point[m + k], power + exponent) + 0;
      standardErrors[at] = timesPowerOfTwo(deviation * sigma, power + exponent);
      unscaledErrors[at] = timesPowerOfTwo(deviation, power - weightExponent);
      const scale = Math.max(Math.abs(point[m + k]), deviation * (sigma || ZERO_TERM * size));
      const own = (error * deviation + ROUNDOFF * method.sizes[m + k]) / scale;
      if (own > errorEstimate) errorEstimate = own;
      shared &&= Number.isNaN(deviation) === Number.isNaN(unscaledErrors[k * q]);
    }
  }

  /** The positions at a limit, among so many rows from the first. */
  const positions = (first: number, count: number): number[] => {
    const found: number[] = [];
    for (let at = 0; at < count * q; at++) if (atLimit[first * q + at]) found.push(at);
    return found;
  };
  const none = new Float64Array();
  const common: Face =
    face && shared
      ? face
      : {
          covarianceFactor: new Float64Array(m * m),
          nullVectors: none,
          aliased: [],
          parameters: NaN,
        };
  return {
    preconditioner,
    working,
    coefficients: checkRepresentable(design, coefficients),
    standardErrors,
    unscaledErrors,
    ...common,
    hatFactor: null,
    sparse: null,
    moments: momentsOf(reduction),
    ranges: probeRanges(design, counts),
    domain: domainOf(design, counts.range),
    conditionNumber: rank.aliased.length < m ? Math.max(1, rank.condition) : NaN,
    method: reduction.method,
    refined: false,
    errorEstimate,
    counts,
    ridge: 0,
    constants: constants.count,
    degreesOfFreedom: counts.dimensions - common.parameters,
    residualSumOfSquares,
    residualStandardDeviation,
    rSquared: unexplained.map((share) => 1 - share),
    unexplained,
    figures: {
      active: positions(0, m),
      activeConstraints: positions(m, requirements.constraints.length),
    },
  };
}

function faceOf({ method, norms }: ConstrainedProblem): Face {
  const { m, end, free, held, spread } = method;
  const covarianceFactor = new Float64Array(m * m);
  for (let k = 0; k < m; k++) {
    method.deviation(end + k);
    for (let j = 0; j < free; j++) covarianceFactor[j * m + k] = spread[j] / norms[k];
  }
  // What is held at no limit is a dependent term.
  const dropped = tabulate(m - free, (j) => free + j)
    .filter((j) => method.sideOf(held[j]) === 0)
    .sort((a, b) => held[a] - held[b]);
  const nullVectors = new Float64Array(dropped.length * m);
  dropped.forEach((j, k) => {
    const vector = method.remainderOf(j);
    const bound = ESTIMABLE * method.lengthOf(vector);
    nullVectors.set(
      norms.map((own, i) => vector[end + i] / own / bound),
      k * m,
    );
  });
  return {
    covarianceFactor,
    nullVectors,
    aliased: dropped.map((j) => held[j] - m),
    parameters: free,
  };
}
