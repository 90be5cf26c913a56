// Judges a pilot fit to a sample, and afterwards whether what it supplied held for all the rows.

import { PROMISE } from "../../core/error-model.js";
import { scoped } from "../../core/workspace.js";
import { factorError, termSize } from "./accuracy.js";
import { DenseSystem } from "./dense-system.js";
import { criticalError, firstIterate } from "./iterate.js";
import { Ordinary } from "./ordinary.js";
import {
  type DenseReduction,
  estimates,
  finalPreconditioner,
  type Reduction,
} from "./reduction.js";

/** A column that is zero throughout the sample, such as a rare indicator, says nothing either way. */
export function isPromising({ counts, rank }: Reduction): boolean {
  return counts.observations > 0 && rank.aliased.every((k) => rank.norms[k] === 0);
}

/** Whether a pilot's own factor is good enough to tell its condition number. */
export function isTelling(pilot: Reduction): boolean {
  return pilot.rank.aliased.length === 0 && factorError(pilot) <= 0.1;
}

/**
 * Whether all the rows are conditioned as the sample was. The preconditioner suits the sample, so the
 * condition number is then the data's own, and owes nothing to a poor centre or range.
 */
export function isForetold({ rank }: Reduction, pilot: Reduction): boolean {
  const ratio = rank.inverseNorm / pilot.rank.inverseNorm;
  return ratio >= 1 / 2 && ratio <= 2;
}

/** Whether a preconditioner chosen from a sample kept every column clear of overflow and underflow. */
export function isInRange({ rank }: Reduction): boolean {
  const { unknowns } = rank.factor.shape;
  const aliased = new Set(rank.aliased);
  const inRange = (norm: number, k: number): boolean => {
    const square =
      norm * norm + (k < unknowns ? 0 : rank.factor.residualGram(k - unknowns, k - unknowns));
    return (square > 1e-100 || aliased.has(k)) && square < 1e100;
  };
  return rank.norms.every(inRange);
}

/** How many times larger a sample's guess, and its centre of y, may leave the terms that are reduced. */
const MAX_DETOUR = 8;
const MAX_OFFSET = 64;

/**
 * Whether the guess was further from the solution than zero is, as when the sample saw only the far
 * tail of a peak.
 */
export function isMisled(reduction: Reduction): boolean {
  return (
    reduction.guess !== null &&
    estimates(reduction).some(
      ({ x, correction, residual }) =>
        !(termSize(reduction, correction, 0) <= MAX_DETOUR * termSize(reduction, x, residual)),
    )
  );
}

/** Whether y was centred near its mean, which a sample misses if it misses the heavy rows. */
export function isCentred(reduction: Reduction): boolean {
  const { constants } = reduction.preconditioner;
  return estimates(reduction).every(({ x, residual }) => {
    const whole = termSize(reduction, x, 0);
    for (const k of constants) x[k] = 0;
    return whole <= MAX_OFFSET * termSize(reduction, x, residual);
  });
}

/** How far inside the promise the forecast from a pilot must be. */
const MARGIN = 1.5;

/** A pilot's coefficient is taken to be clear of zero by what it exceeds this many standard errors. */
const CLEARANCE = 4;

/** The pilot's solution, unless the errors of a fit to all the rows promise to be small enough without it. */
export function guessFrom(pilot: DenseReduction, rows: number): Float64Array | null {
  // Over more rows, errors and norms grow alike, but σ stays as it is.
  const growth = Math.sqrt(rows / (pilot.counts.observations + pilot.counts.omitted));
  // A sample says little of blocks. And with many terms, subtracting costs less than finding out whether to.
  const { coupling, unknowns, responses } = pilot.preconditioner.design;
  if (coupling.kind === "stacked" || unknowns > 64 * responses) return pilot.rank.factor.solve();
  const enough = scoped(() => {
    const data = { ...pilot, preconditioner: finalPreconditioner(pilot) };
    const system = new DenseSystem(new Ordinary(data), data);
    const { x, squares, errors, squareErrors } = firstIterate(system, false);
    const holds = (error: number, v: number): boolean => {
      const sigma = system.sigma(squares, v);
      const size = Math.max(criticalError(system, x, v) - CLEARANCE * sigma, sigma / growth);
      return MARGIN * error <= PROMISE * size;
    };
    return (
      errors.every(holds) && squares.every((sum, k) => MARGIN * squareErrors[k] <= PROMISE * sum)
    );
  });
  return enough ? null : pilot.rank.factor.solve();
}
