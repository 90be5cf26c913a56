import { heap, reserve, scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { isPlainColumn } from "../data/forms.js";
import { INTERCEPT } from "../design/bases/terms.js";
import { NO_ROWS } from "../design/counts.js";
import { Design, type Layout, layoutOf, type Specification } from "../design/design.js";
import { makeAffineMap } from "../design/preconditioning/affine-map.js";
import { Preconditioner } from "../design/preconditioning/preconditioner.js";
import { Shifted } from "../design/preconditioning/shifted.js";
import { sumWeights } from "../core/tile-ops.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import type { Solution } from "../solvers/linear/report.js";
import {
  fitGroups,
  isLine,
  type Line,
  MAX_POINTS,
  readLine,
  spaceFor,
} from "../solvers/small/lines.js";
import { Fit } from "./result.js";

function pair(first: number, second: number): Float64Array {
  const values = new Float64Array(2);
  values[0] = first;
  values[1] = second;
  return values;
}

/** The fit, if it is a small straight line that the short way can vouch for. */
export function fitLine(
  specification: Specification,
  strategy: Strategy,
  batch: Batch,
): Fit | null {
  const { x, y, weights } = batch;

  const plain = specification.basis.description.name === "affine" && y && isPlainColumn(y);
  if (!plain || x.rows > MAX_POINTS || !isLine(specification, strategy, batch)) return null;

  let logDeterminant = 0;
  const line = scoped(() => {
    const space = reserve(spaceFor(x.rows, 1));
    heap[space / 8] = 0;
    heap[space / 8 + 1] = x.rows;
    const record = fitGroups(batch, 0, x.rows, 1, true, space);
    const found = readLine(record);
    if (found && weights)
      logDeterminant = sumWeights(found.observations, record - 8 * x.rows).logarithm;
    return found;
  });
  if (!line) return null;

  const n = line.observations;
  const layout = layoutOf(batch, specification);
  const { s } = line;
  const cosine = Math.abs(line.offset) / Math.sqrt(line.offset ** 2 + line.spread / line.weightSum);
  const conditionNumber = Math.sqrt((1 + cosine) / (1 - cosine));
  const name = x.names?.[0] ?? "x";
  const fields = {
    coefficients: pair(line.intercept, line.slope),
    standardErrors: pair(s * line.interceptError, s * line.slopeError),
    terms: [INTERCEPT, name],
    predictors: [{ name }],
    outputs: ["y"],
    learned: [],
    rank: 2,
    aliased: [],
    conditionNumber,
    method: "cholesky" as const,
    refined: true,
    errorEstimate: line.errorEstimate,
    ridge: 0,
    effectiveDegreesOfFreedom: 2,
    observations: n,
    omitted: 0,
    residualDegreesOfFreedom: n - 2,
    residualSumOfSquares: line.squares,
    residualStandardDeviation: s,
    rSquared: line.rSquared,
  };
  return new Fit(fields, solver(specification, layout, line, logDeterminant, conditionNumber));
}

/** Most such fits are only read, so the rest of a solution is made when first needed. It holds no data. */
function solver(
  specification: Specification,
  layout: Layout,
  line: Line,
  logDeterminant: number,
  conditionNumber: number,
): () => Solution {
  return () => {
    const { s, squares, explained, weightSum, slopeError, observations: n } = line;

    const weighted = weightSum !== n || logDeterminant !== 0;
    const xx = line.spread + weightSum * line.offset ** 2;
    const workingBasis = Shifted.about([line.centre]);
    return {
      preconditioner: new Preconditioner(
        new Design(specification, layout),
        [workingBasis],
        [makeAffineMap(0, line.height)],
        0,
      ),
      working: pair(0, line.slope),
      coefficients: pair(line.intercept, line.slope),
      standardErrors: pair(s * line.interceptError, s * slopeError),
      unscaledErrors: pair(line.interceptError, slopeError),
      covarianceFactor: Float64Array.of(
        1 / Math.sqrt(weightSum),
        0,
        -line.offset * slopeError,
        slopeError,
      ),
      hatFactor: null,
      nullVectors: new Float64Array(),
      moments: {
        squares: Float64Array.of(weightSum, xx, squares + line.slope ** 2 * xx),
        products: pair(line.slope * weightSum * line.offset, line.slope * xx),
      },
      ranges: [],
      aliased: [],
      conditionNumber,
      method: "cholesky",
      refined: true,
      errorEstimate: line.errorEstimate,
      counts: { ...NO_ROWS, observations: n, dimensions: n, weightSum, logDeterminant, weighted },
      ridge: 0,
      parameters: 2,
      constants: 1,
      degreesOfFreedom: n - 2,
      residualSumOfSquares: Float64Array.of(squares),
      residualStandardDeviation: Float64Array.of(s),
      rSquared: Float64Array.of(line.rSquared),
      unexplained: Float64Array.of(squares / (explained + squares)),
    };
  };
}
