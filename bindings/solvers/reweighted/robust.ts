// M-estimates: the minimum of Σ ρ(d/s), where d is an observation's weighted distance from the fit.

import { ROUNDOFF } from "../../core/error-model.js";
import { NumericalError } from "../../core/errors.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import type { Design } from "../../design/design.js";
import { define } from "../../design/formula/define.js";
import type { Bracket } from "../../passes/bracket.js";
import type { Task } from "../../passes/pass.js";
import type { Rule } from "../../passes/reweighting.js";
import { termSize } from "../linear/accuracy.js";
import type { Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import type { Found } from "../nonlinear/attempts.js";
import type { Refits } from "../nonlinear/refits.js";
import { conclude, type Conclusion, restated } from "./conclude.js";
import { Criterion, type CriterionDescription, type Measures } from "./criterion.js";
import { CurveNewton, nearest } from "./curves.js";
import { descend } from "./descent.js";
import { centredOnMedians } from "./medians.js";
import { Newton, noConvergence, overshoots, type Step } from "./newton.js";
import { quantilesOf } from "./order-statistics.js";
import { prepare, type Prepared } from "./prepare.js";
import { type LossFormulas, RobustRules } from "./robust-rules.js";
import { reweighted } from "./stages.js";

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
  /** How many random subsets of the rows a curve is fitted to, in search of a start. */
  readonly subsets: number;
  /** Finds the estimate and its scale. */
  estimate(fit: Estimation): Task<Scaled>;
  /** What takes that scale to the deviation of each of q > 1 normal outputs. */
  consistency(q: number): number;
}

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
    /** For a curve, where a search may begin, the nearest to the rows first. */
    readonly guesses: readonly Float64Array[],
  ) {}

  get design(): Design {
    return this.newton.preconditioner.design;
  }

  /** Whether a step may replace y. Pooled outputs have no one working residual, and a curve might have no minimum on theirs. */
  get hasResponses(): boolean {
    const { coupling, equations } = this.design;
    return coupling.kind !== "stacked" && !equations[0].curve;
  }

  /** The same on so many rows, for a task that `onSample` runs. */
  on(rows: number): Estimation {
    return new Estimation(this.newton, this.rules, rows, this.k, this.rounding, this.guesses);
  }

  /** The rounding of a distance from where a step leads. Terms that cancel leave more of it than y has. */
  roundingAfter({ reduction, next }: Step): number {
    const { outputs, weightExponent } = reduction.preconditioner;
    const size = termSize(reduction, next, 0) / Math.sqrt(reduction.counts.observations);
    const ofTerms = timesPowerOfTwo(64 * ROUNDOFF * size, outputs[0].exponent + weightExponent);
    return Math.max(this.rounding, ofTerms);
  }

  *medianDistance(estimate: Float64Array, near?: Bracket): Task<number> {
    const stage = this.newton.stage(estimate, this.rules.distance);
    return (yield* quantilesOf(stage, this.rows, [0.5], near && [near])).quantiles[0];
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
  ): Task<Step> {
    const { newton, rules, k } = this;
    if (!this.hasResponses) return (yield* descend(this, estimate, [scale, k], isEnough)).step;
    const first = yield* newton.step(newton.stage(estimate, rules.step, [scale, k, damping]));
    if (!first) throw noConvergence("its first step, which overflows");
    return yield* newton.minimise(first, {
      overshoots,
      after([step, previous]) {
        const own = dampingAfter(step);
        // A step that still moves the residuals far is not near the end, however wild the one before it was.
        const rate = Math.max(own, previous ? Math.min(step.length / previous.length, 1) : damping);
        const left = (step.length * rate) / Math.max(1 - rate, 0.01);
        const done =
          step.length <= step.noise || (step.length < Infinity && isEnough(step.length, left));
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
  override measures({ preconditioner: { design }, counts, figures }: Solution): Measures {
    const q = counts.dimensions / counts.observations;
    const scale = (figures?.scale as number) / (q > 1 ? this.definition.consistency(q) : 1);
    const { d, rho, omega, rounding } = define(this.rules(design).row, {
      rounding: "1e-13 * psi * abs(y) * sqrt(w) / scale",
    });
    const scalars = [scale, this.definition.k];
    return { distance: d, share: rho, rounding, unit: scale ** 2, weight: omega, scalars };
  }

  /** @internal */
  *solve(design: Design, rows: number, strategy: Strategy): Task<Solution> {
    const prepared = yield* prepare(design, rows, strategy);
    const centred = yield* centredOnMedians(prepared, rows, this.definition.redescends);
    const { step, conclusion } = yield* this.estimate(new Newton(centred, strategy), rows);
    const exact = conclusion.figures.scale === 0 ? step.stage : undefined;
    return yield* conclude(step.reduction, strategy, conclusion, exact);
  }

  /** @internal */
  override *solveCurve(curve: Refits, rows: number, strategy: Strategy): Task<Solution> {
    const { distance } = this.rules(curve.rows.design);
    const guesses = yield* nearest(curve, rows, curve.guesses(this.definition.subsets), distance);
    const newton = new CurveNewton(curve, guesses[0], strategy);
    try {
      const starts = guesses.map((own) => newton.working(own));
      const { step, conclusion } = yield* this.estimate(newton, rows, starts);
      const working = yield* reweighted(step.stage, curve.report(newton.found as Found));
      return restated(working, strategy, conclusion);
    } catch (error) {
      throw error instanceof NumericalError && newton.failure
        ? curve.explain(newton.failure)
        : error;
    }
  }

  /** The estimate, as a last step on the weights of its covariance. */
  private *estimate(
    newton: Newton,
    rows: number,
    guesses: readonly Float64Array[] = [],
  ): Task<Estimated> {
    const { definition } = this;
    const { design } = newton.preconditioner;
    const [rules, { k }] = [this.rules(design), definition];
    const fit = new Estimation(newton, rules, rows, k, roundingOf(newton.prepared), guesses);
    const { estimate, scale, error } = yield* definition.estimate(fit);
    if (scale === 0) return yield* fitExactRows(fit, estimate);

    const step = yield* newton.step(newton.stage(estimate, rules.final, [scale, k]));
    if (!step) throw noConvergence("its last step, which overflows");
    const [objective, squares, slopes, slopeSquares, weights] = step.sums;
    const { counts, rank } = step.reduction;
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
    const figures = {
      iterations: newton.iterations,
      objective,
      scale: q > 1 ? scale * definition.consistency(q) : scale,
    };
    return { step, conclusion: { figures, noise: (kappa * scale * spread) / slope, error } };
  }
}

interface Estimated {
  readonly step: Step;
  readonly conclusion: Conclusion;
}

/** The weighted distance that the rounding of a typical y accounts for. */
function roundingOf({ statistics, observations }: Prepared): number {
  const sizes = statistics.outputs.map(
    ({ mean, deviation, mass }) => Math.hypot(mean, deviation) * (mass / Math.sqrt(observations)),
  );
  return 16 * ROUNDOFF * Math.hypot(...sizes);
}

/** Least squares on the rows that fit to within rounding. */
function* fitExactRows(fit: Estimation, estimate: Float64Array): Task<Estimated> {
  const { newton, rules, rounding } = fit;
  const reach = Math.max(1024 * (yield* fit.medianDistance(estimate)), 1024 * rounding);
  const under = (rule: Rule): Task<Step | null> =>
    newton.step(newton.stage(estimate, rule, [reach || 2 ** -1022, 0]));
  const dropped = (own: Step | null): number => own?.reduction.rank.aliased.length ?? 0;
  let step = yield* under(rules.exact);
  // Those rows may leave a term open, as when none has some level. The others then hold it where it is.
  if (dropped(step) > 0 && fit.hasResponses) {
    const { response } = define(rules.row, { response: "ifelse(t > 1, fitted, y)" });
    const held = yield* under({ response, sums: rules.exact.sums });
    if (held && dropped(held) < dropped(step)) step = held;
  }
  if (!step) throw noConvergence("its last step, which overflows");
  const figures = { iterations: newton.iterations, objective: NaN, scale: 0 };
  return { step, conclusion: { figures, noise: 0, error: step.noise } };
}
