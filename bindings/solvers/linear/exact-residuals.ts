// What refinement leaves open when the residual is lost in the noise of double-double. Either the fit
// is exact, or some rows are so much larger than the rest that the rest have not been seen at all.

import { DDPanel } from "../../core/dd-panel.js";
import { sumAll } from "../../core/double-double.js";
import { exactnessLimit, NOISE, ROUNDOFF } from "../../core/error-model.js";
import { exponentOf, norm, tabulate } from "../../core/numbers.js";
import { extremesPass } from "../../passes/extremes.js";
import { ask, type Task } from "../../passes/pass.js";
import { residualsPass } from "../../passes/residuals.js";
import { factorError } from "./accuracy.js";
import { type Iterate, relativeError } from "./iterate.js";
import type { System } from "./system.js";

/** Exact residuals are magnified to about 2 to this power, which leaves their squares room to fall. */
const HEADROOM = 450;

/** The smallest norm whose square is clear of underflow. */
const DEEPEST = 1e-150;

/**
 * Finds out whether what looks like zero is zero, and goes on beyond double-double if the relative
 * error is then still above the goal.
 */
export function* resolve(system: System, refined: Iterate, goal: number): Task<Iterate> {
  const { x, squares, errors } = refined;
  const doubtful = squares.includes(0) && system.degreesOfFreedom > 0;
  if (!doubtful && relativeError(system, refined) <= goal) return refined;

  const grain = squares.includes(0) ? yield* measureGrain() : 0;
  const limits = errors.map((_, v) =>
    exactnessLimit(grain, system.size(x, v, 0) + system.centreOf(v)),
  );
  const exact = errors.map((error, v) => system.residual(squares, v) === 0 && error <= limits[v]);
  if (exact.every(Boolean)) pinVanished(system, x);
  const iterate = { exact, ...refined };

  const possible = x.high.count === errors.length && system.problem.hasExactResiduals;
  const hidden = errors.some((_, v) => system.residual(squares, v) === 0 && !exact[v]);
  return possible && (hidden || relativeError(system, iterate) > goal)
    ? yield* deepen(system, iterate, limits)
    : iterate;
}

/** Takes the high powers that vanish in an exact fit to be zero, so that they pass no error on to the terms. */
function pinVanished(system: System, x: DDPanel): void {
  const vanished = [...system.reduction.preconditioner.magnified].filter((k) =>
    tabulate(x.high.count, (v) => x.high.get(v, k)).every((value) => value === 0),
  );
  if (vanished.length > 0) system.pin(vanished);
}

/** The smallest ratio of two values in one column. */
function* measureGrain(): Task<number> {
  const { state } = yield* ask(extremesPass, null);
  return state.reduce((grain, [least, most]) => Math.min(grain, least / most || 0), 1);
}

/**
 * Refinement in which the terms' coefficients are unrounded sums of all their corrections, and the
 * residuals are exact. The noise is then relative to the residual, however large y is.
 *
 * @param limits For each response, the norm below which a residual is taken for none.
 */
function* deepen(system: System, start: Iterate, limits: readonly number[]): Task<Iterate> {
  const { reduction, conversion } = system;
  const { preconditioner, rank } = reduction;
  const { unknowns, responses } = preconditioner.design;
  const rate = Math.min(1, factorError(reduction));
  const correction = DDPanel.allocate(1, unknowns);
  const largest = Math.max(...start.errors, ...start.squares.map(Math.sqrt));
  const gain = 2 ** Math.min(HEADROOM - exponentOf(largest), 600);
  const halves = ({ high, low }: DDPanel): Float64Array[] => [high.save(), low.save()];
  const parts = tabulate(responses, (v): Float64Array[] =>
    halves(conversion.convert(start.x, v, v)).map((half) => half.map((value) => value * gain)),
  );

  for (let best = start, previous = limits.map(() => Infinity); ;) {
    const x = Float64Array.from(parts.flat().flatMap((part) => [...part]));
    const { state: sums } = yield* ask(residualsPass, { preconditioner, x, gain });
    const found = parts.map((own, v) => {
      const high = sums.subarray(2 * v * (unknowns + 1));
      system.solveTransposed(high.subarray(0, unknowns), correction, 0);
      const moved = norm(correction.high.view(0));
      system.solve(unknowns, correction, 0);
      own.push(...halves(conversion.convert(correction, 0)));

      const residual = Math.sqrt(high[unknowns]) + DEEPEST;
      const error = rate * moved + NOISE * rank.inverseNorm * residual;
      const squareError = (rate * moved + ROUNDOFF * residual) * 4 * residual;
      const excess = high[unknowns] - moved * moved;
      const squares = excess > squareError ? excess : 0;
      const terms = system.sensitivities.map((sensitivity, i) => {
        const [value] = sumAll(own.map((part) => part[i]));
        return squares === 0 && Math.abs(value) <= error * sensitivity ? 0 : value / gain;
      });
      const exact = squares === 0 && residual <= limits[v] * gain;
      return { moved, error, squareError, squares, exact, terms };
    });
    if (!found.some(({ moved }, v) => moved < previous[v] / 2)) return best;
    previous = found.map(({ moved }) => (moved > DEEPEST ? moved : 0));
    best = {
      ...start,
      terms: found.map(({ terms }) => terms),
      errors: found.map(({ error }) => error / gain + Number.MIN_VALUE),
      squares: found.map(({ squares }) => squares / gain / gain),
      squareErrors: found.map(({ squareError }) => squareError / gain / gain),
      exact: found.map(({ exact }) => exact),
    };
    const known = found.every((own) => own.exact || own.squareError <= 8 * ROUNDOFF * own.squares);
    if (known && relativeError(system, best) <= ROUNDOFF) return best;
  }
}
