// The minimum of an elastic net as a `Solution`.

import { addProduct, axpy, dot, spectralNorm } from "../../../core/blas.js";
import { choleskyError, UPDATE_ERROR } from "../../../core/error-model.js";
import { norm } from "../../../core/numbers.js";
import { Panel } from "../../../core/panel.js";
import { scoped } from "../../../core/workspace.js";
import { domainOf } from "../../../design/counts.js";
import { probeRanges } from "../../../design/fingerprint.js";
import { SumsOfSquares } from "../../../design/sums-of-squares.js";
import type { Method } from "../../../linalg/factor.js";
import { addMoments, zeroMoments } from "../../../passes/moments.js";
import { residualStatistics } from "../../linear/report.js";
import type { Solution } from "../../linear/solution.js";
import type { LassoProblem } from "./problem.js";
import { checkReached } from "./reach.js";
import type { Source } from "./rows.js";

/** ‖z − Ax‖ for the columns [A z]. */
export function misfit(columns: Panel, working: Float64Array): number {
  return scoped(() => {
    const residual = Panel.allocate(1, columns.length);
    residual.copy(0, columns, working.length);
    addProduct(columns.length, columns, Panel.from(working, 1, working.length), residual, -1);
    return norm(residual.view(0));
  });
}

/** It allocates. */
export function report(problem: LassoProblem, { rows, counts, method }: Source): Solution {
  const { preconditioner, box } = problem.model;
  const { design } = preconditioner;
  const m = design.unknowns;
  const columns = rows.columns();
  const moments = zeroMoments(design);
  addMoments(moments, columns.length, columns, m);

  const inverse = problem.solver.factor.inverse();
  const { hatFactor, parameters } = hatMatrix(problem, inverse);
  const degreesOfFreedom = Math.max(counts.dimensions - parameters, 0);
  const errors = accuracy(problem, inverse, method, degreesOfFreedom);
  checkReached(problem, rows, errors.conditionNumber);
  const squares = problem.solver.residualNorm ** 2;
  const total = totalSquares(columns, preconditioner.constantOf(0));
  const { exponents } = new SumsOfSquares(preconditioner);
  // Unlike least squares, a penalised fit has a residual even where no degree of freedom is left.
  const { residualSumOfSquares } = residualStatistics([squares], [0], exponents, 1);

  const coefficients = problem.coefficients();
  const active = design.terms
    .map((_, j) => j)
    .filter((j) => coefficients[j] === box.lower[j] || coefficients[j] === box.upper[j]);
  const isBounded = [...box.lower, ...box.upper].some(Number.isFinite);
  const none = new Float64Array(m).fill(NaN);
  return {
    preconditioner,
    working: problem.working(),
    coefficients,
    standardErrors: none,
    unscaledErrors: none,
    covarianceFactor: hatFactor,
    hatFactor: null,
    sparse: null,
    nullVectors: new Float64Array(),
    moments,
    ranges: probeRanges(design, counts),
    domain: domainOf(design, counts.range),
    aliased: [],
    ...errors,
    method,
    refined: false,
    counts,
    ridge: 0,
    parameters,
    constants: preconditioner.constants.length,
    ...residualStatistics(
      [squares],
      [total > 0 ? total - squares : NaN],
      exponents,
      degreesOfFreedom,
    ),
    residualSumOfSquares,
    figures: isBounded ? { active } : {},
  };
}

/** Of the response, about its mean if there is a column of ones. It overwrites the response. */
export function totalSquares(columns: Panel, constant: number): number {
  const [rows, response] = [columns.length, columns.address(columns.count - 1)];
  if (constant >= 0) {
    const ones = columns.address(constant);
    axpy(rows, -dot(rows, ones, response) / dot(rows, ones, ones), ones, response);
  }
  return dot(rows, response, response);
}

/**
 * While the same coefficients stay free, the fitted values change with y by H = A·KKᵀ·Aᵀ, where K = R⁻¹. Its trace is
 * an unbiased estimate of the degrees of freedom (Zou, Hastie and Tibshirani), and is their number less ‖DK‖².
 */
function hatMatrix(
  problem: LassoProblem,
  inverse: Panel,
): { hatFactor: Float64Array; parameters: number } {
  const { factor, ridge } = problem.solver;
  const [{ members }, m] = [factor, ridge.length];
  const hatFactor = new Float64Array(m * m);
  let parameters = members.length;
  members.forEach((column, i) => {
    const beta = new Float64Array(m);
    for (let k = 0; k <= i; k++) {
      beta[members[k]] = inverse.get(i, k);
      parameters -= (ridge[members[k]] * inverse.get(i, k)) ** 2;
    }
    hatFactor.set(problem.direction(beta), column * m);
  });
  if (!problem.eliminated) return { hatFactor, parameters };
  const constant = problem.model.preconditioner.constantOf(0);
  hatFactor[problem.intercept * m + constant] = 1 / problem.eliminated;
  return { hatFactor, parameters: parameters + 1 };
}

/** Of the free coefficients, by the error model of a factor that is not checked against the data. */
function accuracy(
  { solver }: LassoProblem,
  inverse: Panel,
  method: Method,
  degreesOfFreedom: number,
): Pick<Solution, "conditionNumber" | "errorEstimate"> {
  const { factor, beta, size, residualNorm } = solver;
  if (factor.members.length === 0) return { conditionNumber: 1, errorEstimate: UPDATE_ERROR };
  const norms = Float64Array.from(factor.members, (j) => factor.normOf(j));
  const inverseNorm = spectralNorm(inverse, "lower", norms);
  const reciprocals = norms.map((own) => 1 / own);
  const fitted =
    method === "cholesky"
      ? choleskyError(size, inverseNorm, 0)
      : UPDATE_ERROR * (size + inverseNorm * residualNorm);
  const sigma = residualNorm / Math.sqrt(Math.max(degreesOfFreedom, 1));
  const rows = inverse.transposed();
  return {
    conditionNumber: Math.max(1, inverseNorm * spectralNorm(factor.triangle, "upper", reciprocals)),
    errorEstimate: factor.members.reduce(
      (most, j, i) =>
        Math.max(most, fitted / Math.max(Math.abs(beta[j]) / norm(rows.view(i)), sigma)),
      Number(solver.doubtful.length > 0),
    ),
  };
}
