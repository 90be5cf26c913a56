import type { Field } from "../field.js";
import { exponentOf, tabulate } from "../numbers.js";
import type { Extended } from "../wasm/extended.js";
import type { Panel } from "../wasm/panel.js";
import { kernels, scratch } from "../wasm/workspace.js";
import { applyAxis, type Axis, makeAxis, restoreAxis, saveAxis, writeOnes } from "./axis.js";
import type { Coordinates, Step, Unit } from "./coordinates.js";
import { largestOf, type Profile } from "./profile.js";

/** The domain ends at the data's range or this many deviations from the mean, whichever is nearer. */
const REACH = 8;

/**
 * Powers of one input, stood in for by Tₖ(t), where t = gain·(scale·x − offset) runs from −1 to 1
 * over the data.
 */
export class Chebyshev implements Coordinates {
  readonly constant = 0;
  readonly level = null;

  private constructor(
    private readonly degree: number,
    private readonly axis: Axis,
    private readonly gain: number,
    /** How many distinct values of x it was chosen for, counting no further than two. */
    private readonly values: number,
  ) {}

  static choose(profile: Profile, degree: number): Chebyshev {
    const { min, max, mean, deviation } = profile;
    if (!(min < max)) {
      return new Chebyshev(
        degree,
        makeAxis(exponentOf(largestOf(profile)), mean),
        1,
        Number(min === max),
      );
    }
    // Under steeply graded weights, rows that hardly count would stretch the domain until the rest
    // looked like a single point. Outside a narrower one the family grows like powers, which suits
    // such rows, as long as Tₖ stays below 2²⁰⁰.
    const halfRange = max / 2 - min / 2;
    const reach = Math.max(REACH * deviation, halfRange * 8 * 2 ** (-200 / degree));
    const low = Math.max(min, mean - reach);
    const high = Math.min(max, mean + reach);
    const radius = Math.max(high / 2 - low / 2, Math.min(reach / 2, halfRange), Number.MIN_VALUE);
    const axis = makeAxis(exponentOf(radius), low / 2 + high / 2);
    return new Chebyshev(degree, axis, 1 / (radius * axis.scale), 2);
  }

  static restore(saved: Field, degree: number): Chebyshev {
    return new Chebyshev(
      degree,
      restoreAxis(saved),
      saved.get("gain").finite(),
      saved.get("values").integer(0, 2),
    );
  }

  save(): object {
    return { ...saveAxis(this.axis), gain: this.gain, values: this.values };
  }

  evaluate(rows: number, inputs: Panel, roots: number | null, out: Panel): void {
    const u = scratch(out.stride / 8);
    applyAxis(this.axis, rows, inputs.at, null, u);
    writeOnes(rows, roots, out.at);
    kernels.chebyshev(rows, u, this.gain, this.degree, out.at, out.stride);
  }

  evaluateExactly(rows: number, inputs: Panel, out: Extended): void {
    out.fill(0, 1);
    if (this.degree === 0) return;
    const { scale, offset } = this.axis;
    kernels.shiftExactly(rows, inputs.at, scale, offset, out.address(1), out.gap);
    kernels.chebyshevExactly(rows, this.gain, this.degree, out.address(0), out.gap);
  }

  uncentring(): Step[] {
    return [];
  }

  /** Every factor here is a double, so the steps lose nothing when they are taken in double-double. */
  expansion(): Step[] {
    const { degree, gain, axis } = this;
    const steps: Step[] = [];
    const step = (target: number, source: number, factor: number): void => {
      steps.push({ target, source, factor });
    };
    // Round k splits off the coefficient of uᵏ, u = t/gain, by Tⱼ = 2t·Tⱼ₋₁ − Tⱼ₋₂ and T₁ = t·T₀.
    for (let k = 0; k < degree; k++) {
      for (let j = degree; j >= k + 2; j--) {
        step(j - 2, j, -1);
        step(j, j, 2 * gain);
      }
      step(k + 1, k + 1, gain);
    }
    // Repeated synthetic division then moves the origin from the centre to zero.
    for (let k = 0; k < degree && axis.offset !== 0; k++) {
      for (let j = degree - 1; j >= k; j--) step(j, j + 1, -axis.offset);
    }
    return steps;
  }

  unit(term: number): Unit {
    return { exponent: term * this.axis.exponent, divisor: 1 };
  }

  changeTo(next: this): Step[] {
    if (this.values === 0) return [];
    // The next t is slope·t + intercept. Where x had a single value, t was zero on every row.
    const ratio = 2 ** (this.axis.exponent - next.axis.exponent);
    const slope = this.values > 1 ? (ratio * next.gain) / this.gain : 0;
    const intercept = (this.axis.offset * ratio - next.axis.offset) * next.gain;
    if (slope === 1 && intercept === 0) return [];

    // From the top down, so that each column is rewritten while the lower ones are still the old.
    return composed(this.degree, slope, intercept)
      .map((series, k) =>
        tabulate(k + 1, (i) => ({ target: k, source: k - i, factor: series[k - i] })),
      )
      .reverse()
      .flat();
  }
}

/** The Chebyshev series in t of each Tₖ(slope·t + intercept), for k up to the degree. */
function composed(degree: number, slope: number, intercept: number): number[][] {
  const series = [[1], [intercept, slope]];
  for (let k = 2; k <= degree; k++) {
    const next = tabulate(k + 1, (j) => -(series[k - 2][j] ?? 0));
    series[k - 1].forEach((coefficient, j) => {
      // 2t·Tⱼ = Tⱼ₊₁ + T₍|ⱼ₋₁|₎
      next[j] += 2 * intercept * coefficient;
      next[j + 1] += slope * coefficient;
      next[Math.abs(j - 1)] += slope * coefficient;
    });
    series.push(next);
  }
  return series.slice(0, degree + 1);
}
