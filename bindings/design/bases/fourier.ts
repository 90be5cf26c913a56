import { waves, wavesDD } from "../../core/basis-functions.js";
import { shift } from "../../core/blas.js";
import { checkInteger, checkOptions } from "../../core/checks.js";
import type { DDPanel } from "../../core/dd-panel.js";
import { show } from "../../core/errors.js";
import { checkDenseTerms } from "../../core/limits.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { scratch } from "../../core/workspace.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import { renumbered, type Stencil } from "../../linalg/sparse/stencil.js";
import { writeOnes } from "../preconditioning/affine-map.js";
import { largestOf } from "../preconditioning/column-statistics.js";
import { scaled } from "../preconditioning/derivative.js";
import { type Inputs, WorkingBasis } from "../preconditioning/working-basis.js";
import type { StoredWaves } from "../schema.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { INTERCEPT, onlyPredictor, scalarTerms } from "./terms.js";

/** Large values of x are often exact, as timestamps are, so their rounding is believed only this far. */
const MAX_COARSENESS = 1e6;

/** @internal */
export class Waves extends WorkingBasis {
  readonly constant = 0;
  readonly size: number;
  /** Brings the period near 1. */
  private readonly scale: number;

  constructor(
    readonly period: number,
    private readonly harmonics: number,
    /** The largest angle, in radians, that x makes. */
    readonly angle: number,
  ) {
    super();
    this.size = 1 + 2 * harmonics;
    this.scale = 2 ** -exponentOf(period);
  }

  evaluate(rows: number, [x]: Inputs, roots: number | null, out: Panel): void {
    writeOnes(rows, roots, out.at);
    waves(rows, this.scaled(rows, x), this.period * this.scale, this.harmonics, out);
  }

  evaluateDD(rows: number, [x]: Inputs, out: DDPanel): void {
    out.fill(0, 1);
    wavesDD(rows, this.scaled(rows, x), this.period * this.scale, this.harmonics, out);
  }

  /** Each order is a quarter turn. After an odd number a cosine's column holds the sine, and the reverse. */
  protected differentiate(inputs: Inputs, height: number, { length: order }: Inputs): Stencil[] {
    const turned = scaled(this.denseStencil(inputs, height), (k) => {
      const sign = (order + 1 - (k % 2)) & 2 ? -1 : 1;
      return sign * ((2 * Math.PI * Math.ceil(k / 2)) / this.period) ** order;
    });
    return [order % 2 ? renumbered(turned, (k) => (k % 2 ? k + 1 : k - 1)) : turned];
  }

  save(): StoredWaves {
    return { angle: this.angle };
  }

  /**
   * A wave that is sampled at its zeros, like the sixth sine of monthly data, leaves a column of
   * nothing but rounding error. Against its own norm that would pass for a term.
   */
  protected override rounding(): ColumnOperation[] {
    return tabulate(2 * this.harmonics, (k) => ({
      target: k + 1,
      source: 0,
      factor: Math.min(MAX_COARSENESS, ((k >> 1) + 1) * (1 + this.angle / 16)),
    }));
  }

  private scaled(rows: number, x: number): number {
    const u = scratch(rows + 8);
    shift(rows, x, this.scale, 0, u);
    return u;
  }
}

/** A constant, then cos(2πkx/period) and sin(2πkx/period) for k = 1 … harmonics. */
export function fourier(options: {
  readonly period: number;
  readonly harmonics: number;
}): ScalarBasis {
  const given = checkOptions("fourier()'s argument", options, ["period", "harmonics"]);
  const { period } = given;
  if (typeof period !== "number" || !(period > 0 && period < Infinity)) {
    throw new RangeError(`period must be a finite number above 0, got ${show(period)}`);
  }
  const harmonics = checkInteger("harmonics", given.harmonics, 0);
  checkDenseTerms(1 + 2 * harmonics);
  return new Basis("scalar", { name: "fourier", period, harmonics }, (predictors) => {
    const predictor = onlyPredictor("fourier", predictors);
    const phase = period === 1 ? predictor.name : `${predictor.name}/${period}`;
    const pairs = tabulate(harmonics, (k) =>
      ["cos", "sin"].map((wave) => `${wave}(${2 * k + 2}π ${phase})`),
    );
    return scalarTerms([INTERCEPT, ...pairs.flat()], {
      size: 1 + 2 * harmonics,
      inputs: [predictor],
      constant: 0,
      workingBasis: ([stats]) =>
        new Waves(period, harmonics, (2 * Math.PI * largestOf(stats)) / period),
      restore: (saved) => new Waves(period, harmonics, saved.get("angle").number()),
      adapt: (same) => same,
    });
  });
}
