// How wrong a solution may be. The kernel for small problems is compiled from this file too, so it
// imports nothing and keeps to what TypeScript and AssemblyScript have in common.
//
// Errors are measured in the fitted values, E = ‖R(x̂ − x)‖, because one such number bounds every
// linear function of the coefficients: a coefficient with unscaled standard error d errs by at most
// E·d, in whatever basis it is reported.
//
// `size` is that of the terms that cancel in a residual, ‖y‖ + ‖(xᵢ‖aᵢ‖)‖. `inverseNorm` is ‖R⁻¹‖ for
// columns of unit length, and `residual` is the norm of the residual.

/** The unit roundoff. */
export const ROUNDOFF: number = Number.EPSILON / 2;

/** What `"auto"` promises of each coefficient and of the residual sum of squares. */
export const PROMISE: number = 1e-10;

/** The relative error of a fit that is refined to the last digits. */
export const LAST_DIGITS: number = 1e-15;

/** A coefficient that is exactly zero is compared with one whose term is this share of y. */
export const ZERO_TERM: number = 1e-10;

/**
 * The relative error that a factorisation leaves in a column or a product of columns. Blocks of fixed
 * height and pairwise merging keep it from growing with n. Random data show about 2 roundoffs; repeated
 * values, whose errors all lean one way, up to 25.
 */
export const UPDATE_ERROR: number = 32 * ROUNDOFF;

/** The finest rank tolerance that a factor in double precision can honour. */
export const FINEST_TOLERANCE: number = 1e-15;

/** The noise of a pass in double-double, relative to the terms that cancel in it. */
export const NOISE: number = 64 * ROUNDOFF * ROUNDOFF;

/** The relative error of subtracting a guess's fit, row by row. */
export const GUESS_ERROR: number = 4 * ROUNDOFF;

/** The relative error of RᵀR as a stand-in for FᵀWF: that of the covariance, and refinement's rate. */
export function gramError(cholesky: boolean, inverseNorm: number): number {
  return UPDATE_ERROR * (cholesky ? inverseNorm * inverseNorm : inverseNorm);
}

/** E for a solution by Cholesky's method, where `rowwise` is what subtracting a guess has cost. */
export function choleskyError(size: number, inverseNorm: number, rowwise: number): number {
  return UPDATE_ERROR * size * inverseNorm + rowwise;
}

/** The error of its residual sum of squares, which is found by subtraction. */
export function choleskySquaresError(size: number, residual: number, rowwise: number): number {
  return UPDATE_ERROR * size * size + rowwise * (2 * residual + rowwise);
}

/** The E below which refinement sees nothing. */
export function refinementNoise(size: number, inverseNorm: number, residual: number): number {
  return NOISE * (size + inverseNorm * residual);
}

/**
 * Whether a correction of norm `step` was the last that is needed. `tolerance` is the E that could make
 * some coefficient wrong by its whole size.
 */
export function hasConverged(
  step: number,
  rate: number,
  noise: number,
  tolerance: number,
  residual: number,
): boolean {
  const coefficients = rate * step <= Math.max((ROUNDOFF / 4) * tolerance, noise);
  return step <= noise || (coefficients && rate * step * step <= ROUNDOFF * residual * residual);
}

/**
 * The E below which a fit with no visible residual is exact, where `grain` is the least ratio of two
 * values in one column. A large row misses by its rounding, or by the small terms that were lost in it.
 * The fit follows that row, and passes the miss on to the small rows in proportion to their size.
 * The limit is a hundredth of that miss.
 */
export function exactnessLimit(grain: number, size: number): number {
  return ((grain * Math.min(ROUNDOFF, grain)) / 100) * size;
}
