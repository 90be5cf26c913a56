// Powell's covariance of a quantile fit, τ(1 − τ)·B⁻¹(Σ w²aaᵀ)B⁻¹. B sums w²aaᵀ times a normal kernel's estimate of the
// density of w·r at zero. It is the HC0 sandwich of rows that are given suitable weights and residuals.

import { ROUNDOFF } from "../../core/error-model.js";
import { normalDensity, normalQuantile } from "../../core/normal.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import { makeAffineMap } from "../../design/preconditioning/affine-map.js";
import { define } from "../../design/formula/define.js";
import type { Task } from "../../passes/pass.js";
import { type Reweighting, ROW, type Rule, scalar } from "../../passes/reweighting.js";
import { termSize } from "../linear/accuracy.js";
import type { Meat } from "../linear/meat.js";
import { isDense, type Reduction, type Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import { errorsUnder, heteroskedastic, squaring } from "../linear/standard-errors.js";
import { Newton } from "../reweighted/newton.js";
import { rescaled } from "../reweighted/prepare.js";
import { reweighted } from "../reweighted/stages.js";
import { quantilesOf } from "../reweighted/order-statistics.js";
import type { Columns } from "./columns.js";

/** Φ⁻¹(0.975) */
const Z_95 = 1.959963984540054;

/** The interquartile range of a normal distribution, to the three digits that define the bandwidth. */
const NORMAL_RANGE = 1.34;

type Rules = Record<"residual" | "bread" | "meat", Rule>;

let compiled: Rules | undefined;

/** Their scalars bring the root weights and y to the working scale, and then give the kernel's width there. */
function rules(): Rules {
  if (compiled) return compiled;
  const scalars = { root: scalar(0), unit: scalar(1), width: scalar(2) };
  const own = define(
    { ...ROW, ...scalars },
    {
      zero: "0",
      u: "w * root * root",
      r: "(y - fitted) * unit * u",
      square: "r * r",
      t: "r * (1 / width)",
      // The floor adds nothing to B, and leaves something to divide by.
      kernel: "exp(pmin(t * t, 276) * -0.5)",
      weight: "u * u * kernel",
      // So that the score, weight·residual·a, is u·a.
      residual: "1 / (u * kernel)",
    },
  );
  return (compiled = {
    residual: { response: own.r, sums: [own.r, own.square] },
    bread: { weight: own.weight, response: own.zero },
    meat: { weight: own.weight, response: own.residual },
  });
}

/** Hall and Sheather's bandwidth, from probabilities to standard deviations of a normal distribution. */
function normalBandwidth(τ: number, n: number): number {
  const p = Math.min(τ, 1 - τ);
  const z = normalQuantile(p);
  let b = Math.cbrt((1.5 * (Z_95 * normalDensity(z)) ** 2) / (2 * z * z + 1) / n);
  while (b >= p) b /= 2;
  return normalQuantile(p + b) - normalQuantile(p - b);
}

export class Powell {
  private width = NaN;

  constructor(
    private readonly columns: Columns,
    private readonly working: Float64Array,
    private readonly τ: number,
  ) {}

  /**
   * The rows under the kernel's weights, with zeros for y. It is null if there is no density to estimate, as when half
   * of the residuals are zero, or if those rows do not determine every term.
   */
  *bread(strategy: Strategy): Task<Reduction | null> {
    const { columns } = this;
    const { counts, rank } = columns.reduction;
    this.width = normalBandwidth(this.τ, counts.observations) * (yield* this.spread());
    if (!(this.width > 0)) return null;
    const preconditioner = rescaled(columns.preconditioner, columns.preconditioner.outputs, 0);
    const newton = new Newton({ ...columns, preconditioner }, strategy);
    const step = yield* newton.step(this.stage(rules().bread, this.width));
    return step && String(step.reduction.rank.aliased) === String(rank.aliased)
      ? step.reduction
      : null;
  }

  /** The solution on that bread, with the sandwich for its errors. */
  *withErrors(solution: Solution): Task<Solution> {
    const { τ, width } = this;
    const factor = τ * (1 - τ) * (width / normalDensity(0)) ** 2;
    const meats = this.knownMeat(factor) ?? (yield* this.summedMeat(solution, factor));
    const { degreesOfFreedom } = solution;
    return {
      ...solution,
      standardErrors: errorsUnder(solution, meats),
      errors: { estimator: { kind: "hc0" }, degreesOfFreedom, clusters: [], meats },
    };
  }

  /** Without weights, Σ aaᵀ is the Gram matrix that told the rank. */
  private knownMeat(factor: number): Meat[] | null {
    const { reduction } = this.columns;
    if (reduction.counts.weighted || !isDense(reduction)) return null;
    const m = this.working.length;
    const root = Math.sqrt(factor) * 2 ** -reduction.preconditioner.weightExponent;
    const roots = new Float64Array(m * m);
    for (let i = 0; i < m; i++)
      for (let j = i; j < m; j++) roots[i * m + j] = root * reduction.factor.entry(i, j);
    return [{ roots, subtracted: 0 }];
  }

  private summedMeat(solution: Solution, factor: number): Task<(Meat | null)[]> {
    const scoring = {
      ...squaring(solution, 0),
      preconditioner: rescaled(solution.preconditioner, [makeAffineMap(0, 0)]),
      working: new Float64Array(this.working.length),
    };
    const stage = this.stage(rules().meat, this.width);
    return reweighted(stage, heteroskedastic(solution, scoring, factor));
  }

  /** min(sd, IQR/1.34) of w·r, or zero if the quartiles differ only by rounding. */
  private *spread(): Task<number> {
    const { rows, reduction } = this.columns;
    const { quantiles, sums } = yield* quantilesOf(
      this.stage(rules().residual),
      rows,
      [0.25, 0.75],
    );
    const { observations: n, weightSum } = reduction.counts;
    const range = quantiles[1] - quantiles[0];
    // It is not finite where the squares of outliers overflow.
    const deviation = Math.sqrt((sums[1] - (sums[0] / n) * sums[0]) / (n - 1));
    const weight = timesPowerOfTwo(weightSum / n, -2 * reduction.preconditioner.weightExponent);
    const typical = termSize(reduction, this.working, 0) * Math.sqrt(weight / n);
    if (!(range > 4 * ROUNDOFF * typical)) return 0;
    return deviation < range / NORMAL_RANGE ? deviation : range / NORMAL_RANGE;
  }

  private stage(rule: Rule, width = 1): Reweighting {
    const { preconditioner: reference } = this.columns;
    const scalars = [2 ** -reference.weightExponent, reference.outputs[0].scale, width];
    return { reference, estimate: this.working, rule, scalars };
  }
}
