// A loss's formulas as the rules of its passes.

import { define, type Definitions } from "../../design/formula/define.js";
import { ROW, type Rule, scalar } from "../../passes/reweighting.js";

/**
 * In the scaled distance `t` ≥ 0 and the tuning constant `k`: the loss `rho`, which is t²/2 near zero; its derivative
 * `psi`; that over t, `omega`; and ψ′, `slope`.
 */
export type LossFormulas = Readonly<
  Record<string, string> & Record<"rho" | "psi" | "omega" | "slope", string>
>;

/** As for a family, a row's weight is at least this share of its pull. */
const FLOOR = 1e-8;

/** The scalars of each are the scale, k, and any damping. */
export class RobustRules {
  /** The formulas on a pass's rows. */
  readonly row: Definitions;
  /** Its response is the distance, unscaled. */
  readonly distance: Rule;
  /** For one output. A damping of 1 gives the weights ω, which always descend, and one near 0 gives Newton's step. Its sum is that of ρ. */
  readonly step: Rule;
  /** Least squares with the weights ω. Its sum is that of ρ. */
  readonly descent: Rule;
  /** Its sums are those of ρ and ψt. */
  readonly scaling: Rule;
  /**
   * Least squares with weights that fall as the power k of 1/t, which is 1 or 2, and reject no row. The latter are uneven
   * about the fit, so that a level with two rows far apart does not rest between them.
   */
  readonly approach: Rule;
  /** Least squares on the rows with t ≤ 1. Its sum counts the others. */
  readonly exact: Rule;
  /** No step, on the weights of the reported covariance. Its sums are those of ρ, ψ², ψ′, ψ′² and ω. */
  readonly final: Rule;

  /** @param pooled Whether an observation has several outputs, and so only a weight and no working residual. */
  constructor(formulas: LossFormulas, pooled: boolean, redescends: boolean) {
    const scalars = { scale: scalar(0), k: scalar(1), damping: scalar(2) };
    const d = pooled ? "distance" : "abs(y - fitted) * sqrt(w)";
    this.row = define({ ...ROW, ...scalars }, { d, t: "d * (1 / scale)", ...formulas });
    const own = define(this.row, {
      convex: redescends ? "pmax(slope, 0)" : "slope",
      curvature: `pmax(convex + damping * (omega - convex), ${FLOOR} * psi)`,
      weight: "w * curvature",
      response: "fitted + (y - fitted) * (omega * (1 / curvature))",
      outside: "t > 1",
      inside: "w * (1 - outside)",
      kept: "w * omega",
      moment: "psi * t",
      near: "pmin(1 / t, 1)",
      fading: `w * near * ifelse(k > 1, near * ${pooled ? 1 : "(1 + (y < fitted))"}, 1)`,
      psi2: "psi * psi",
      slope2: "slope * slope",
    });
    const unless = (response: Rule["response"]): Rule["response"] =>
      pooled ? undefined : response;
    this.distance = { response: own.d };
    this.step = { weight: own.weight, response: own.response, sums: [own.rho] };
    this.descent = { weight: own.kept, sums: [own.rho] };
    this.scaling = { sums: [own.rho, own.moment] };
    this.approach = { weight: own.fading };
    this.exact = { weight: own.inside, sums: [own.outside] };
    this.final = {
      // A row that is rejected outright says nothing about the coefficients, wherever its x may lie.
      weight: redescends || pooled ? own.kept : undefined,
      response: unless(own.fitted),
      sums: [own.rho, own.psi2, own.slope, own.slope2, own.omega],
    };
  }
}
