import { dot } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { hasConverged, refinementNoise } from "../../core/error-model.js";
import { tabulate } from "../../core/numbers.js";
import { ask, type Task } from "../../passes/pass.js";
import { residualsPass } from "../../passes/residuals.js";
import { factorError } from "./accuracy.js";
import { criticalError, type Iterate } from "./iterate.js";
import { afterShortcut, chooseShortcut } from "./shortcuts.js";
import type { System } from "./system.js";

/** An iteration that stalls within this factor of the noise has still beaten double precision. */
const NEAR_NOISE = 1e12;

/** How many passes in a row may fail to halve the error. One or two often do, and then it resumes. */
export const PATIENCE = 3;

/**
 * Iterates x ← x + (RᵀR)⁻¹FᵀW(y − Fx), with x and the residuals in double-double, until every
 * coefficient and sum of squares is right to its last digit. Returns null if that diverges.
 *
 * RᵀR only has to be near FᵀWF: each pass shrinks the error by their relative distance, which for
 * Householder's R is about roundoff times the condition number. The half-way vector R⁻ᵀFᵀWr has the
 * present error E as its norm, and E² is by how much the sum of squares exceeds its minimum.
 *
 * @param toLastDigits If not, it may stop at the promise, after one pass of less precision.
 */
export function* refine(
  system: System,
  first: Iterate,
  toLastDigits: boolean,
): Task<Iterate | null> {
  const start = first.x;
  const { reduction, sums, problem } = system;
  const { preconditioner, rank, counts } = reduction;
  const { unknowns, responses } = preconditioner.design;
  const { count } = start.high;
  // An exactly dependent column can look convergent, since nothing pulls on it either way.
  if (rank.margin < Number.EPSILON) return null;
  const x = DDPanel.allocate(count, unknowns);
  for (let v = 0; v < count; v++) x.copy(v, start, v);
  const corrections = DDPanel.allocate(count, unknowns);

  // The factor of a singular block is no guide to the rate, so there only measured errors count.
  const rate = counts.singular > 0 ? 1 : Math.min(1, factorError(reduction) / counts.smallestPivot);
  // A null vector is solved on the columns before the one that it expresses. In a wide fit what they leave
  // is no mere rounding, but the part of the later ones.
  const lengthOf = (v: number): number =>
    v < responses || system.wide ? unknowns : rank.aliased[v - responses];
  const product = (a: number, b: number): number =>
    dot(lengthOf(a), corrections.address(a), corrections.address(b));

  let precision = toLastDigits ? undefined : chooseShortcut(system, first, rate);
  for (let best = Infinity, stalls = 0; ; precision = undefined) {
    // The rows have been screened before, and a NaN among them now would stop all convergence.
    const trial = { preconditioner, x: x.halves.save(), precision };
    const { state: ofData } = yield* ask(residualsPass, trial, { tentative: true });
    const totals = problem.complete(ofData, x);
    const highs = tabulate(count, (v) => totals.subarray(2 * v * (unknowns + 1)));
    const measured = highs.map((high) => high[unknowns]);
    highs.forEach((high, v) =>
      system.solveTransposed(high.subarray(0, lengthOf(v)), corrections, v),
    );
    const errors = tabulate(count, (v) => Math.sqrt(product(v, v)));
    const squares = sums.squares(product).map((excess, k) => Math.max(measured[k] - excess, 0));
    for (let v = 0; v < count; v++) {
      system.solve(lengthOf(v), corrections, v);
      x.add(v, 1, corrections, v);
    }

    if (precision) {
      const enough = afterShortcut(system, { x, squares, errors }, rate, precision);
      if (enough) return enough;
      continue;
    }

    const noise: number[] = [];
    let distance = 0;
    errors.forEach((error, v) => {
      const residual = v < responses ? system.residual(squares, v) : 0;
      noise[v] = refinementNoise(system.size(x, v, residual), rank.inverseNorm, residual);
      // A null vector is refined down to the noise, and has no sum of squares to get right.
      const [critical, length] =
        v < responses ? [criticalError(system, x, v), residual] : [0, Infinity];
      if (hasConverged(error, rate, noise[v], critical, length)) return;
      distance = Math.max(distance, error / noise[v]);
    });

    if (distance < best / 2) [best, stalls] = [distance, 0];
    else stalls++;
    if (distance !== 0 && stalls < PATIENCE) continue;
    if (!(distance < NEAR_NOISE)) return null;

    const { magnified } = preconditioner;
    // A coefficient that is lost in the noise, and no larger than its last change, was heading for
    // zero. One that conversion magnifies is cleared whatever its last change.
    for (let v = 0; v < count; v++) {
      for (let i = 0; i < unknowns; i++) {
        const size = Math.abs(x.high.get(v, i));
        if (size * rank.norms[i] > noise[v]) continue;
        const vanishing = size <= 4 * Math.abs(corrections.high.get(v, i));
        if (vanishing || (v < responses && magnified.has(i))) x.zero(v, i);
      }
    }
    const negligible = sums.bound(noise.map((level) => level * level));
    const final = yield* problem.measureSquares(x, squares);
    const left = tabulate(responses, (v) => errors[v] * (distance === 0 ? rate : 1) + noise[v]);
    return {
      x,
      squares: final.map((sum, k) => (sum <= negligible[k] ? 0 : sum)),
      squareErrors: sums.bound(
        left.map(
          (error, v) => error * (errors[v] + noise[v]) + 2 * noise[v] * system.residual(final, v),
        ),
      ),
      errors: left,
      // The rate is also how far off the square of an error may be, and that is no remainder.
      remainders: errors
        .map((error, v) => Math.sqrt(Math.max(measured[v] - (1 + rate) * error * error, 0)))
        .slice(responses),
    };
  }
}
