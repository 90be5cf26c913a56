// M-estimates: the minimum of Σ ρ(d/s), where d is an observation's weighted distance from the fit.

import { ROUNDOFF } from "../../core/error-model.js";
import { scalingExponent } from "../../core/numbers.js";
import type { Design } from "../../design/design.js";
import { define } from "../../design/formula/define.js";
import { makeAffineMap } from "../../design/preconditioning/affine-map.js";
import type { Bracket } from "../../passes/bracket.js";
import type { Task } from "../../passes/pass.js";
import { ROW } from "../../passes/reweighting.js";
import type { Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/report.js";
import { conclude } from "./conclude.js";
import { Criterion, type CriterionDescription, type Measures } from "./criterion.js";
import { medianOfChi } from "./chi.js";
import { Newton, noConvergence, type Step } from "./newton.js";
import { quantileOf, sortedSample } from "./order-statistics.js";
import { prepare, rescaled } from "./prepare.js";
import { type LossFormulas, RobustRules } from "./robust-rules.js";

/** The median of |z| for a normal z, to the four digits that define Huber's scale. */
export const MAD = 0.6745;

/** What may be left of any coefficient's error, in standard errors. */
export const TOLERANCE = 1e-10;

/** Working coefficients and their scale. That is 0 if most rows fit exactly. */
export interface Scaled {
  readonly estimate: Float64Array;
  readonly scale: number;
  /** How far the weighted fitted values may be from those of the minimum. */
  readonly error: number;
}

export interface LossDefinition {
  readonly description: CriterionDescription;
  readonly k: number;
  readonly formulas: LossFormulas;
  /** Whether ψ returns to zero. */
  readonly redescends: boolean;
  /** Finds the estimate and its scale. */
  estimate(fit: Estimation): Task<Scaled>;
}

const Y = { response: ROW.y };

const compiled = /* @__PURE__ */ new WeakMap<LossFormulas, RobustRules[]>();

/** One fit in progress: what the losses have in common. */
export class Estimation {
  constructor(
    readonly newton: Newton,
    readonly rules: RobustRules,
    /** How many rows a pass reads, whether or not they count. */
    readonly rows: number,
    readonly k: number,
    /** A scale no larger than this is only the rounding of y. */
    readonly rounding: number,
  ) {}

  get design(): Design {
    return this.newton.preconditioner.design;
  }

  /** The same on so many rows, for a task that `onSample` runs. */
  on(rows: number): Estimation {
    return new Estimation(this.newton, this.rules, rows, this.k, this.rounding);
  }

  *medianDistance(estimate: Float64Array, near?: Bracket): Task<number> {
    return yield* quantileOf(
      this.newton.stage(estimate, this.rules.distance),
      this.rows,
      0.5,
      near,
    );
  }

  /**
   * The minimum for a fixed scale. Steps are damped by as much as the last one moved the residuals, which is about
   * the share of the rows whose curvature it changed.
   *
   * @param isEnough Given the length of the latest step, and what is expected to be left after it.
   * @param damping That of the first step.
   */
  *minimise(
    estimate: Float64Array,
    scale: number,
    isEnough: (length: number, left: number) => boolean,
    damping = 1,
    k = this.k,
  ): Task<Step> {
    const { newton, rules } = this;
    const first = yield* newton.step(newton.stage(estimate, rules.step, [scale, k, damping]));
    if (!first) throw noConvergence("its first step, which overflows");
    return yield* newton.minimise(first, {
      after([step, previous]) {
        const own = dampingAfter(step);
        const rate = previous ? Math.min(step.length / previous.length, 1) : Math.max(own, damping);
        const left = (step.length * rate) / Math.max(1 - rate, 0.01);
        const done = step.length <= step.noise || isEnough(step.length, left);
        return done ? null : { rule: rules.step, scalars: [scale, k, own] };
      },
    });
  }
}

export function dampingAfter({ length, stage, reduction }: Step): number {
  const [scale] = stage.scalars as number[];
  return Math.min(Math.max(length / scale / Math.sqrt(reduction.counts.observations), 1e-6), 1);
}

export class Robust extends Criterion<"loss"> {
  readonly option = "loss";
  /** @internal */
  readonly description: CriterionDescription;
  /** @internal */
  override readonly pools = true;

  /** @internal */
  constructor(readonly definition: LossDefinition) {
    super();
    this.description = definition.description;
  }

  /** @internal They are compiled once. */
  rules({ coupling }: Design): RobustRules {
    const { formulas, redescends } = this.definition;
    const [pooled, both] = [coupling.kind === "stacked", compiled.get(formulas) ?? []];
    compiled.set(formulas, both);
    return (both[Number(pooled)] ??= new RobustRules(formulas, pooled, redescends));
  }

  /** @internal */
  override measures({ preconditioner: { design }, figures }: Solution): Measures {
    const scale = (figures?.scale as number) / deviationOver(design.outputs);
    const { d, rho, omega, rounding } = define(this.rules(design).row, {
      rounding: "1e-13 * psi * abs(y) * sqrt(w) / scale",
    });
    const scalars = [scale, this.definition.k];
    return { distance: d, share: rho, rounding, unit: scale ** 2, weight: omega, scalars };
  }

  /** @internal */
  *solve(design: Design, rows: number, strategy: Strategy): Task<Solution> {
    const fit = yield* this.begin(design, rows, strategy);
    const { newton, rules, k } = fit;
    const { estimate, scale, error } = yield* this.definition.estimate(fit);
    if (scale === 0) return yield* concludeExact(fit, estimate, strategy);

    const last = yield* newton.step(newton.stage(estimate, rules.final, [scale, k]));
    if (!last) throw noConvergence("its last step, which overflows");
    const [objective, squares, slopes, slopeSquares, weights] = last.sums;
    const { counts, rank } = last.reduction;
    const [n, q] = [counts.observations, counts.dimensions / counts.observations];
    const p = design.unknowns - rank.aliased.length;
    // Across its residual an observation has the curvature ω, and only along it ψ′.
    const slope = (slopes + (q - 1) * weights) / (n * q);
    const kappa =
      1 +
      ((p / (n * q) ** 2) * Math.max(slopeSquares - slopes ** 2 / n, 0) * (n / (n - 1) || 0)) /
        slope ** 2;
    const weighted = rules.final.weight ? weights / n : 1;
    const spread = n * q > p ? Math.sqrt((weighted * squares) / (n * q - p)) : NaN;
    return yield* conclude(last.reduction, strategy, {
      figures: {
        iterations: newton.iterations,
        objective,
        scale: scale * deviationOver(design.outputs),
      },
      noise: (kappa * scale * spread) / slope,
      error,
    });
  }

  /** y is measured from its median and by its own spread, which no outlier can move. */
  private *begin(design: Design, rows: number, strategy: Strategy): Task<Estimation> {
    const prepared = yield* prepare(design, rows, strategy);
    let { preconditioner } = prepared;
    let size = Math.max(
      ...prepared.statistics.outputs.map(({ mean, deviation }) => Math.hypot(mean, deviation)),
    );
    if (design.outputs === 1) {
      const stage = { reference: preconditioner, estimate: new Float64Array(), rule: Y };
      const sorted = yield* sortedSample(stage, rows);
      const [low, median, high] = [1, 2, 3].map((k) => sorted[(k * sorted.length) >> 2]);
      size = Math.max(-low, high) || size;
      const centre = preconditioner.constants.length > 0 ? median : 0;
      const spread = Math.max(high - centre, centre - low) || size;
      preconditioner = rescaled(preconditioner, [makeAffineMap(scalingExponent(spread), centre)]);
    }
    const newton = new Newton({ ...prepared, preconditioner }, strategy);
    const rounding =
      (16 * ROUNDOFF * size * prepared.statistics.outputs[0].mass) /
      Math.sqrt(prepared.observations);
    return new Estimation(newton, this.rules(design), rows, this.definition.k, rounding);
  }
}

/** What takes a scale, which comes from the median distance, to the deviation of each of q normal outputs. */
export function deviationOver(q: number): number {
  return q > 1 ? MAD / medianOfChi(q) : 1;
}

/** Least squares on the rows that fit to within rounding. */
function* concludeExact(
  fit: Estimation,
  estimate: Float64Array,
  strategy: Strategy,
): Task<Solution> {
  const { newton, rules, rounding } = fit;
  const reach = Math.max(1024 * (yield* fit.medianDistance(estimate)), 1024 * rounding);
  const stage = newton.stage(estimate, rules.exact, [reach || Number.MIN_VALUE, 0]);
  const last = yield* newton.step(stage);
  if (!last) throw noConvergence("its last step, which overflows");
  const figures = { iterations: newton.iterations, objective: NaN, scale: 0 };
  return yield* conclude(last.reduction, strategy, { figures, noise: 0, error: last.noise }, stage);
}
