import { scalingExponent } from "../../core/numbers.js";
import type { RowCounts } from "../../design/counts.js";
import type { Curve, Place } from "../../design/curves/curve.js";
import { Tangent } from "../../design/curves/tangent.js";
import type { Design } from "../../design/design.js";
import { makeAffineMap } from "../../design/preconditioning/affine-map.js";
import type { ColumnStatistics } from "../../design/preconditioning/column-statistics.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";

export const curveOf = (design: Design): Curve => design.equations[0].curve as Curve;

/** What is known of the rows before any curve is tried, and the working units that follow from it. */
export class Rows {
  readonly yExponent: number;
  readonly weightExponent: number;
  /** The norms of the weighted y in those units: about zero, and about its mean. */
  readonly size: number;
  readonly spread: number;

  constructor(
    readonly design: Design,
    readonly counts: RowCounts,
    private readonly outputs: readonly ColumnStatistics[],
    /** Rows whose units these are to keep. */
    like?: Rows,
    /** Whether all this is only guessed from a sample. */
    readonly estimated = false,
  ) {
    let [mass, largest, size, spread] = [0, 0, 0, 0];
    for (const own of outputs) {
      mass = Math.max(mass, own.mass);
      largest = Math.max(largest, Math.abs(own.mean), own.deviation);
    }
    this.yExponent = like?.yExponent ?? scalingExponent(largest);
    this.weightExponent = like?.weightExponent ?? scalingExponent(mass);
    for (const { mass, mean, deviation } of outputs) {
      const [weight, unit] = [mass * 2 ** -this.weightExponent, 2 ** -this.yExponent];
      spread += (deviation * unit * weight) ** 2;
      size += (mean * unit * weight) ** 2;
    }
    this.size = Math.sqrt(size + spread);
    this.spread = Math.sqrt(spread);
  }

  /** A guess at so many times these rows. */
  enlarged(times: number): Rows {
    const outputs = this.outputs.map((own) => ({ ...own, mass: own.mass * Math.sqrt(times) }));
    return new Rows(this.design, this.counts, outputs, this, true);
  }

  measured(counts: RowCounts, outputs: readonly ColumnStatistics[]): Rows {
    return new Rows(this.design, counts, outputs, this);
  }

  /** @param exponents The powers of two by which each column of J is divided, and last that of y. */
  preconditioner(place: Place, exponents: readonly number[]): Preconditioner {
    const { design } = this;
    const tangents = design.equations.map(
      (_, e) => new Tangent(curveOf(design), e, place, exponents),
    );
    const outputs = tangents.map(() => makeAffineMap(this.yExponent, 0));
    return new Preconditioner(design, tangents, outputs, this.weightExponent);
  }
}
