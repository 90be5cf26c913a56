// A solution in the working basis, and what is known of its quality.

import { DDPanel } from "../../core/dd-panel.js";
import { ROUNDOFF, ZERO_TERM } from "../../core/error-model.js";
import { norm } from "../../core/numbers.js";
import { predictErrors, roundedSize } from "./accuracy.js";
import { estimates, isDense } from "./reduction.js";
import type { System } from "./system.js";

export interface Iterate {
  /** The coefficients of each response, then the null vectors of dependent columns if they are needed. */
  readonly x: DDPanel;
  /** The residual sums of squares. */
  readonly squares: readonly number[];
  /** A bound on the error of each. */
  readonly squareErrors: readonly number[];
  /** For each response, the error E in its fitted values. */
  readonly errors: readonly number[];
  /** For each null vector, the norm of what it leaves. */
  readonly remainders: readonly number[];
  /** For each response, the terms' coefficients, if they are known better than x can hold them. */
  readonly terms?: readonly Float64Array[];
  /** For each response, the error of each term that comes from sharing in a shortest solution, and not from E. */
  readonly shareErrors?: readonly Float64Array[];
  /** For each response, whether its fit is known to be exact, so that what looks like zero is zero. */
  readonly exact?: readonly boolean[];
  /** Whether refinement stopped at the promise, short of the last digits. */
  readonly rough?: boolean;
}

/** The solution that the factor gives. */
export function firstIterate(system: System, withNullVectors: boolean): Iterate {
  const { reduction, sums, problem } = system;
  const { rank, guess, preconditioner } = reduction;
  const { unknowns, responses } = preconditioner.design;
  const { nullVectors, remainders } =
    withNullVectors && isDense(reduction) ? reduction.rank : { nullVectors: [], remainders: [] };
  const x = DDPanel.allocate(responses + nullVectors.length, unknowns);
  nullVectors.forEach((nullVector, k) => x.assign(responses + k, nullVector));

  const predicted = estimates(reduction).map(({ x: own, correction, residual }, v) => {
    const moved = system.start(own, x, v);
    const size = roundedSize(reduction, correction, Math.hypot(rank.norms[unknowns + v], residual));
    const whole = guess ? system.size(x, v, residual) : size;
    return predictErrors(reduction, size, whole, residual, moved);
  });
  return {
    x,
    squares: problem.estimateSquares(reduction, x, sums),
    errors: predicted.map(({ fitted }) => fitted),
    remainders,
    // The residual of a penalised fit is not at its minimum, so it feels an error to first order.
    squareErrors: sums.bound(
      predicted.map(
        ({ squares, fitted }, v) => squares + 2 * fitted * Math.sqrt(problem.penalty(x, v)),
      ),
    ),
  };
}

/** The scaled terms' coefficients for response v. They last until the next conversion. */
export function termCoefficients(
  { conversion }: System,
  { x, terms }: Pick<Iterate, "x" | "terms">,
  v: number,
): Float64Array {
  return terms?.[v] ?? conversion.convert(x, v, v).high.view(0);
}

/** The error E that could make some coefficient of response v wrong by its whole size. */
export function criticalError(system: System, x: DDPanel, v: number): number {
  const coefficients = termCoefficients(system, { x }, v);
  return system.sensitivities.reduce(
    (least, sensitivity, i) =>
      sensitivity > 0 ? Math.min(least, Math.abs(coefficients[i]) / sensitivity) : least,
    Infinity,
  );
}

/**
 * A bound on the error of any coefficient, relative to the larger of its true size and its true
 * standard error. Those are taken at the least that they could be, so the bound is infinite if both
 * could be next to nothing.
 *
 * @param known The best solution at hand, which tells those sizes.
 * @param errors The errors E of the solution that is judged, if that is another.
 * @param minor A term below `minor`·‖y‖ is compared with that instead.
 */
export function relativeError(
  system: System,
  known: Iterate,
  errors = known.errors,
  minor = 0,
): number {
  const { termNorms, deviations, sensitivities } = system;
  const { x, squares, squareErrors } = known;
  const leastSquares = squares.map((sum, k) => Math.max(sum - squareErrors[k], 0));
  return errors.reduce((worst, error, v) => {
    const y = norm([norm(system.fitted(x, v)), system.residual(squares, v), system.centreOf(v)]);
    const sigma = system.sigma(leastSquares, v) || 0;
    return termCoefficients(system, known, v).reduce((worst, coefficient, i) => {
      const shared = known.shareErrors?.[v]?.[i] ?? 0;
      if (!(sensitivities[i] > 0 && termNorms[i] > 0) || error + shared === 0) return worst;
      const least = Math.abs(coefficient) - known.errors[v] * sensitivities[i];
      // However exact the fit, a share that is lost in the noise need not be zero.
      const isZero = least <= 0 && known.exact?.[v] && !(shared && coefficient);
      const floor = ((isZero ? Math.max(minor, ZERO_TERM) : minor) * y) / termNorms[i];
      const size = Math.max(Math.max(least, sigma * deviations[i], floor) - shared, 0);
      return Math.max(worst, (error + shared / sensitivities[i]) / (size / sensitivities[i]));
    }, worst);
  }, ROUNDOFF);
}
