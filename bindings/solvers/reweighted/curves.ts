// Reweighted steps for a curve. Each is a whole nonlinear fit under fixed weights, which keeps to the bounds.

import { clamp, norm, scalingExponent, tabulate, timesPowerOfTwo } from "../../core/numbers.js";
import { TILE_ROWS } from "../../core/panel.js";
import { bracketPass } from "../../passes/bracket.js";
import { inTurn, type Task } from "../../passes/pass.js";
import { type Reweighting, reweightingPass, type Rule } from "../../passes/reweighting.js";
import type { Strategy } from "../linear/reduction.js";
import type { Found } from "../nonlinear/attempts.js";
import type { Failure, Point } from "../nonlinear/point.js";
import type { Refits } from "../nonlinear/refits.js";
import { Newton, type Step } from "./newton.js";
import { askSome, reweighted } from "./stages.js";

/** So many guesses are kept. */
const KEPT = 5;

/** Of some guesses, those with the least median distance on a sample of the n rows, in that order. */
export function* nearest(
  curve: Refits,
  n: number,
  guesses: readonly number[][],
  distance: Rule,
): Task<number[][]> {
  const medians = new Map<number[], number>();
  for (const guess of guesses) {
    const estimate = new Float64Array(guess.length);
    const stage = { reference: curve.tangent(guess, [...estimate]), estimate, rule: distance };
    const args = { ...stage, brackets: [{ low: 0, high: Number.MAX_VALUE }] };
    const { state, counts } = yield* askSome(
      inTurn(reweightingPass, bracketPass),
      args,
      n,
      TILE_ROWS,
    );
    // A fit to a few rows may be undefined at others.
    const [{ values }] = state[1];
    if (values.length === counts.observations)
      medians.set(guess, values.sort()[values.length >> 1]);
  }
  if (medians.size === 0) throw curve.explain({ reason: "undefined", parameters: guesses[0] });
  const ranked = [...medians].sort((a, b) => a[1] - b[1]);
  return ranked.slice(0, KEPT).map(([guess]) => guess);
}

/** ‖Jδ‖, in working units. */
function lengthAt({ factor, norms }: Point, change: readonly number[]): number {
  const row = (i: number): number =>
    change.reduce((sum, own, k) => sum + factor[i * (norms.length + 1) + k] * norms[k] * own, 0);
  return norm(tabulate(norms.length, row));
}

/** Its working coefficients are the parameters, each over a power of two. */
export class CurveNewton extends Newton {
  /** The latest minimum, and the latest refit's failure if it had one. */
  found?: Found;
  failure?: Failure;
  private readonly powers: readonly number[];
  private readonly exponents: readonly number[];

  constructor(
    private readonly curve: Refits,
    guess: readonly number[],
    strategy: Strategy,
  ) {
    const { statistics, rows } = curve;
    const exponents = guess.map((own) => clamp(rows.yExponent - scalingExponent(own), 1000));
    const preconditioner = curve.tangent(guess, exponents);
    const prepared = { preconditioner, statistics, observations: rows.counts.observations };
    // A tangent's columns are not centred, and a held parameter's may depend on the others.
    super(prepared, { ...strategy, method: "qr" });
    this.exponents = exponents;
    this.powers = exponents.map((own) => rows.yExponent - own);
  }

  working(parameters: readonly number[]): Float64Array {
    return Float64Array.from(parameters, (own, k) => timesPowerOfTwo(own, -this.powers[k]));
  }

  private parameters(estimate: Float64Array): number[] {
    return this.curve.clamped(
      Array.from(estimate, (own, k) => timesPowerOfTwo(own, this.powers[k])),
    );
  }

  override stage(estimate: Float64Array, rule: Rule, scalars?: readonly number[]): Reweighting {
    const parameters = this.parameters(estimate);
    const reference = this.curve.tangent(parameters, this.exponents);
    return { reference, estimate: this.working(parameters), rule, scalars };
  }

  /** The sums and the rank are those of the linear step on the tangent. */
  override *step(stage: Reweighting): Task<Step | null> {
    const { curve } = this;
    this.preconditioner = stage.reference;
    const linear = yield* super.step({ ...stage, estimate: stage.estimate.map(() => 0) });
    if (!linear || stage.rule.response) return linear && { ...linear, stage, next: stage.estimate };

    const from = this.parameters(stage.estimate);
    const end = yield* reweighted(stage, curve.minimise(from, this.found));
    this.failure = "reason" in end ? end : undefined;
    if ("reason" in end) return null;
    const { parameters, point, noise, error } = (this.found = end);
    curve.count(parameters);
    const power = curve.rows.yExponent + curve.rows.weightExponent;
    const change = parameters.map((own, k) => own - from[k]);
    return {
      ...linear,
      stage,
      next: this.working(parameters),
      length: timesPowerOfTwo(lengthAt(point, change), power),
      noise: timesPowerOfTwo(Math.max(noise, error), power),
    };
  }
}
