// A bigint beyond 2⁵³ is rounded on the way in, so the solver sees only a neighbour of the caller's problem.

import { PROMISE, ROUNDOFF } from "../../core/error-model.js";
import { NumericalError, show } from "../../core/errors.js";
import type { ColumnRecord } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { type Iterate, relativeError } from "./iterate.js";
import type { System } from "./system.js";

/** Polynomials and splines are about as steep as they have terms. */
export function steepness({ equations }: Design): number {
  return Math.max(1, ...equations.map(({ size, inputs }) => size - inputs.length));
}

/** The relative change that rounding a column can make in the working columns that come from it. */
function perturbation(
  preconditioner: Preconditioner,
  { argument, stats, rounding }: ColumnRecord,
): number {
  const share = rounding / stats.deviation;
  if (argument === "y") return share;
  // Waves say how steep they are.
  const waves = preconditioner
    .operations("rounding")
    .reduce((most, { factor }) => Math.max(most, factor), 0);
  return share * steepness(preconditioner.design) + 16 * ROUNDOFF * waves;
}

/**
 * A bound on the relative error that this leaves in the coefficients. It throws if that, or the one
 * for the residuals, would break the promise. The first is for the worst case, since the errors of
 * evenly spaced timestamps are periodic. The second takes them to be independent of the residuals.
 *
 * @param known See `relativeError`.
 */
export function inputError(system: System, iterate: Iterate, known: Iterate): number {
  const { preconditioner, counts, rank } = system.reduction;
  const rounded = counts.columns.filter(({ rounding }) => rounding > 0);
  if (rounded.length === 0) return 0;
  const shares = rounded.map((column) => perturbation(preconditioner, column));
  const share = Math.max(...shares);

  let ofSquares = 0;
  const errors = iterate.errors.map((error, v) => {
    const residual = system.residual(iterate.squares, v);
    const moved = share * system.size(iterate.x, v, residual);
    const ratio = system.degreesOfFreedom > 0 && moved !== 0 ? moved / residual : 0;
    ofSquares = Math.max(ofSquares, ratio * (2 / Math.sqrt(counts.dimensions) + ratio));
    return error + moved + share * rank.inverseNorm * residual;
  });
  const error = relativeError(system, { ...iterate, errors });
  if (error - relativeError(system, known, iterate.errors) <= PROMISE && ofSquares <= PROMISE)
    return error;

  const { argument, name, rounding } = rounded[shares.indexOf(share)] ?? rounded[0];
  throw new NumericalError(
    `column ${show(name)} of ${argument} has bigints that a double misses by up to ${rounding}, which could ` +
      "change the fit within its first 10 digits. Subtract a bigint origin, such as the first value, " +
      "or convert them with Number() to accept the rounding.",
  );
}
