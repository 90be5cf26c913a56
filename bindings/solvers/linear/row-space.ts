// The shortest solution where many columns are dependent, at a cost that does not grow with their number.

import { DDPanel } from "../../core/dd-panel.js";
import { PROMISE, ROUNDOFF } from "../../core/error-model.js";
import { norm, tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { ask, type Task } from "../../passes/pass.js";
import { residualsPass } from "../../passes/residuals.js";
import type { DenseSystem } from "./dense-system.js";
import type { Iterate } from "./iterate.js";
import { Lq, MAX_CONDITION } from "./lq.js";
import { reportedNorm } from "./minimum-norm.js";

/** Rows that can be inverted gain six digits in each round, so a few reach the noise. */
const MAX_ROUNDS = 5;

/**
 * Moves a refined solution to the shortest, and the covariance factor with it. The rows B are those of R
 * that have a pivot. Their multipliers are held as z = Ru, so that a pass over the data gives Bᵀz as FᵀWFu.
 *
 * Returns the relative error that this adds, or Infinity if it cannot keep the promise.
 */
export function* moveToRowSpace(system: DenseSystem, { x, squares }: Iterate): Task<number> {
  const { preconditioner, rank } = system.reduction;
  const { unknowns: m, responses } = preconditioner.design;
  const kept = tabulate(m, (k) => k).filter((k) => rank.factor.entry(k, k) > 0);
  const rows = Panel.allocate(kept.length, m);
  kept.forEach((k, i) => rows.copy(i, system.r, k));
  const weights = reportedNorm(preconditioner);
  const lq = new Lq(system.conversion, weights, system.conversion.toTerms(rows.transposed()), [
    "qr",
  ]);
  if (!(lq.condition <= MAX_CONDITION)) return Infinity;
  const { inverse, terms } = lq.pseudoInverse();
  const termFactor = Panel.allocate(m, m);
  kept.forEach((k, i) => {
    system.inverse.copy(k, inverse, i);
    termFactor.copy(k, terms, i);
  });
  system.measureFactors([], termFactor);

  // A dependence may hold only to rounding. Which terms share in it is then uncertain by this times ‖z‖.
  const tilt = norm(
    rank.aliased.map((k, j) => (rank.remainders[j] + ROUNDOFF * rank.scales[j]) / weights[k]),
  );
  const trial = DDPanel.allocate(2 * responses, m);
  const [work, pull] = tabulate(2, () => DDPanel.allocate(1, m));
  let measured = DDPanel.allocate(2 * responses, m + 1);
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const errors = tabulate(responses, (v) => {
      system.solveTransposed(measured.high.view(v, m), work, 0);
      const misfit = kept.map((k) => work.high.get(0, k));
      for (let k = 0; k < m; k++) pull.set(0, k, measured.get(responses + v, k));
      const { multipliers, error: left } = lq.correct(x.slice(v, 1), misfit, pull, v);
      work.fill(0, 0);
      kept.forEach((k, i) => work.high.set(0, k, multipliers[i]));
      system.solve(m, work, 0);
      trial.add(responses + v, 1, work, 0);
      trial.copy(v, x, v);

      const sigma = system.sigma(squares, v) || 0;
      return [left, tilt * norm(system.fitted(trial, responses + v))].map((error) =>
        lq.relative(
          () => error,
          x.slice(v, 1),
          v,
          (k) => sigma * system.deviations[k],
        ),
      );
    });
    if (!errors.every(([, lasting]) => lasting <= PROMISE / 2)) break;
    const error = errors.reduce((most, [left, lasting]) => Math.max(most, left + lasting), 0);
    if (round > 0 && error <= PROMISE) return error;
    const { state } = yield* ask(residualsPass, { preconditioner, x: trial.halves.save() });
    measured = DDPanel.from(state, m + 1);
  }
  return Infinity;
}
