import { chebyshev, chebyshevDD } from "../../core/basis-functions.js";
import { axpy, rescale, shift } from "../../core/blas.js";
import type { DDPanel } from "../../core/dd-panel.js";
import { type DoubleDouble, minus, over, plus, times } from "../../core/double-double.js";
import type { JsonReader } from "../../core/json.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { scratch } from "../../core/workspace.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import type { StoredChebyshev } from "../schema.js";
import {
  type AffineMap,
  applyAffineMap,
  makeAffineMap,
  restoreAffineMap,
  saveAffineMap,
  writeOnes,
} from "./affine-map.js";
import { type ColumnStatistics, largestOf } from "./column-statistics.js";
import { withValues } from "./derivative.js";
import { type Inputs, WorkingBasis } from "./working-basis.js";

/** The domain ends at the data's range or this many deviations from the mean, whichever is nearer. */
export const REACH = 8;

/** Values that lie this many times their spread from zero differ only in their last few bits. */
const ONLY_ROUNDING = 2 ** 45;

/** The map t = gain·(scale·x − offset), which takes the data to about −1 … 1. */
export interface Mapping {
  readonly affineMap: AffineMap;
  readonly gain: number;
  /** How many distinct values of x it was chosen for, counting no further than two. */
  readonly values: number;
}

export function chooseMapping(stats: ColumnStatistics, degree: number): Mapping {
  const { min, max, mean, deviation } = stats;
  if (!(min < max)) {
    const affineMap = makeAffineMap(exponentOf(largestOf(stats)), mean);
    return { affineMap, gain: 1, values: Number(min === max) };
  }
  // Under steeply graded weights, rows that hardly count would stretch the domain until the rest
  // looked like a single point. Outside a narrower one the family grows like powers, which suits
  // such rows, as long as Tₖ stays below 2²⁰⁰.
  const halfRange = max / 2 - min / 2;
  const reach = Math.max(REACH * deviation, halfRange * 8 * 2 ** (-200 / degree));
  const low = Math.max(min, mean - reach);
  const high = Math.min(max, mean + reach);
  const radius = Math.max(high / 2 - low / 2, Math.min(reach / 2, halfRange), Number.MIN_VALUE);
  const affineMap = makeAffineMap(exponentOf(radius), low / 2 + high / 2);
  return { affineMap, gain: 1 / (radius * affineMap.scale), values: 2 };
}

export function restoreMapping(saved: JsonReader): Mapping {
  return {
    affineMap: restoreAffineMap(saved),
    gain: saved.get("gain").finite(),
    values: saved.get("values").integer(0, 2),
  };
}

/** Any family of polynomials in one input, stood in for by Chebyshev's Tₖ(t). */
export abstract class Chebyshev extends WorkingBasis {
  readonly constant = 0;

  constructor(
    protected readonly degree: number,
    readonly mapping: Mapping,
  ) {
    super();
  }

  get size(): number {
    return this.degree + 1;
  }

  /** From the coefficients of the Tₖ to those of the family. */
  protected abstract override expansion(): ColumnOperation[];

  save(): StoredChebyshev {
    const { affineMap, gain, values } = this.mapping;
    return { ...saveAffineMap(affineMap), gain, values };
  }

  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    this.write(rows, inputs, roots, out);
  }

  /** The Tₖ themselves, whatever a subclass makes of them. */
  private write(rows: number, [x]: Inputs, roots: number | null, out: Panel): void {
    const u = scratch(out.stride / 8);
    applyAffineMap(this.mapping.affineMap, rows, x, null, u);
    writeOnes(rows, roots, out.at);
    chebyshev(rows, u, this.mapping.gain, this.degree, out);
  }

  evaluateDD(rows: number, [x]: Inputs, out: DDPanel): void {
    out.fill(0, 1);
    if (this.degree === 0) return;
    const { scale, offset } = this.mapping.affineMap;
    out.assignShifted(rows, 1, x, scale, offset);
    chebyshevDD(rows, this.mapping.gain, this.degree, out);
  }

  /** By Tₖ′ = 2k·(Tₖ₋₁ + Tₖ₋₃ + …), in which T₀ counts half. */
  protected differentiate(inputs: Inputs, height: number, { length: order }: Inputs): Stencil[] {
    const { degree, mapping } = this;
    if (order > degree) return [];
    const slope = mapping.gain * mapping.affineMap.scale;
    return [
      withValues(this.denseStencil(inputs, height), (rows, roots, out) => {
        this.write(rows, inputs, roots, out);
        for (let round = 0; round < order; round++) {
          rescale(rows, 0.5, out.at);
          for (let k = 2; k < degree; k++) axpy(rows, 1, out.address(k - 2), out.address(k));
          for (let k = degree; k > 0; k--)
            shift(rows, out.address(k - 1), 2 * k * slope, 0, out.address(k));
          out.view(0).fill(0);
        }
      }),
    ];
  }

  protected override rounding(): ColumnOperation[] {
    const factor = Math.abs(this.mapping.affineMap.offset * this.mapping.gain);
    // A mapping for a single value, as a sample may give, knows no spread by which to judge the others.
    return factor > ONLY_ROUNDING || this.mapping.values === 1
      ? tabulate(this.degree, (k) => ({ target: k + 1, source: 0, factor }))
      : [];
  }

  override changeTo({ mapping: next }: this): ColumnOperation[] {
    const { affineMap, gain, values } = this.mapping;
    if (values === 0) return [];
    // The next t is slope·t + intercept. Where x had a single value, t was zero on every row.
    const ratio = 2 ** (affineMap.exponent - next.affineMap.exponent);
    const slope = values > 1 ? (ratio * next.gain) / gain : 0;
    const intercept = (affineMap.offset * ratio - next.affineMap.offset) * next.gain;
    if (slope === 1 && intercept === 0) return [];

    // From the top down, so that each column is rewritten while the lower ones are still the old.
    return chebyshevSeries(this.degree, [slope, 0], [intercept, 0], CHEBYSHEV)
      .map((series, k) =>
        tabulate(k + 1, (i) => ({ target: k, source: k - i, factor: series[k - i][0] })),
      )
      .reverse()
      .flat();
  }
}

/** A symmetric orthogonal family with P₀ = 1, by the integers in (up + down)·s·Pⱼ = up·Pⱼ₊₁ + down·Pⱼ₋₁. */
export type Recurrence = (j: number) => readonly [up: number, down: number];

export const CHEBYSHEV: Recurrence = (j) => [1, Math.min(j, 1)];

/** Each Tₖ(slope·s + intercept), for k up to the degree, as a series in a family of s. */
export function chebyshevSeries(
  degree: number,
  slope: DoubleDouble,
  intercept: DoubleDouble,
  recurrence: Recurrence,
): DoubleDouble[][] {
  const series: DoubleDouble[][] = [[[1, 0]]];
  for (let k = 1; k <= degree; k++) {
    const product = tabulate(k + 1, (): DoubleDouble => [0, 0]);
    series[k - 1].forEach((coefficient, j) => {
      const [up, down] = recurrence(j);
      const share = over(times(coefficient, slope), up + down);
      product[j] = plus(product[j], times(coefficient, intercept));
      product[j + 1] = plus(product[j + 1], times(share, [up, 0]));
      if (j > 0) product[j - 1] = plus(product[j - 1], times(share, [down, 0]));
    });
    // T₁ = t·T₀, and after that Tₖ = 2t·Tₖ₋₁ − Tₖ₋₂.
    series.push(
      k === 1
        ? product
        : product.map((term, j) => minus(plus(term, term), series[k - 2][j] ?? [0, 0])),
    );
  }
  return series;
}

/** The operations to the coefficients of a family, given each Tₖ as a series in it, with T₀ = 1·P₀. */
export function operationsInto(series: readonly (readonly DoubleDouble[])[]): ColumnOperation[] {
  const operations: ColumnOperation[] = [];
  for (let target = 0; target < series.length; target++) {
    for (let source = Math.max(target, 1); source < series.length; source++) {
      const [factor, low] = series[source][target];
      if (factor !== 0 || source === target) operations.push({ target, source, factor, low });
    }
  }
  return operations;
}
