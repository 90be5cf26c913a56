import { axpy, shift } from "../../core/blas.js";
import type { DDPanel } from "../../core/dd-panel.js";
import type { JsonReader } from "../../core/json.js";
import { exponentOf } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { scratch } from "../../core/workspace.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import type { StoredShifted } from "../schema.js";
import {
  type AffineMap,
  applyAffineMap,
  chooseAffineMap,
  recentring,
  rescaling,
  restoreAffineMap,
  saveAffineMap,
  writeOnes,
} from "./affine-map.js";
import { type ColumnStatistics, describer } from "./column-statistics.js";
import { scaled, withValues } from "./derivative.js";
import { type Inputs, type Unit, WorkingBasis } from "./working-basis.js";

/** Whether a constant is put before the inputs, looked for among them, or neither. */
export type Constant = "added" | "found" | "none";

/** The map of the constant, which takes anything to 1. */
const ONES: AffineMap = { exponent: 0, scale: 0, offset: -1 };

/** Terms that are the inputs themselves: each is scaled, and centred if there is a constant. */
export class Shifted extends WorkingBasis {
  /** How many terms come before the first input. */
  readonly lead: number;

  constructor(
    readonly affineMaps: readonly AffineMap[],
    readonly constant: number,
    /** The value of the input that was found to be constant, if the constant is one. */
    readonly level: number | null,
  ) {
    super();
    this.lead = constant >= 0 && level === null ? 1 : 0;
  }

  static choose(statistics: readonly ColumnStatistics[], constant: Constant): Shifted {
    if (constant === "added") {
      return new Shifted(
        [ONES, ...statistics.map((stats) => chooseAffineMap(stats, true))],
        0,
        null,
      );
    }
    const found =
      constant === "found" ? statistics.findIndex(({ min, max }) => min === max && min !== 0) : -1;
    const affineMaps = statistics.map((stats, k) =>
      k === found ? ONES : chooseAffineMap(stats, found >= 0),
    );
    return new Shifted(affineMaps, found, found >= 0 ? statistics[found].min : null);
  }

  /** Terms that are mapped as given. The constant's own map is ignored. */
  static about(affineMaps: readonly AffineMap[], constant: number, level: number | null): Shifted {
    return new Shifted(
      affineMaps.map((map, k) => (k === constant ? ONES : map)),
      constant,
      level,
    );
  }

  static restore(saved: JsonReader, size: number, kind: Constant): Shifted {
    // In version 1, terms that came before the constant of a `concat` did not borrow it.
    if (kind === "added" && saved.get("constant").value === -1)
      return new Shifted([ONES, ...Shifted.restore(saved, size - 1, "none").affineMaps], 0, null);
    const [least, most] = { added: [0, 0], found: [-1, size - 1], none: [-1, -1] }[kind];
    const constant = saved.get("constant").integer(least, most);
    const level = kind === "found" && constant >= 0 ? saved.get("level").finite() : null;
    const affineMaps = saved
      .get("axes")
      .list(size)
      .map((affineMap, k) => (k === constant ? ONES : restoreAffineMap(affineMap)));
    return new Shifted(affineMaps, constant, level);
  }

  get size(): number {
    return this.affineMaps.length;
  }

  save(): StoredShifted {
    return {
      constant: this.constant,
      level: this.level,
      axes: this.affineMaps.map(saveAffineMap),
    };
  }

  /** The same working columns, with column k moved to `positions[k]`. */
  moved(positions: readonly number[]): Shifted {
    const affineMaps = [...this.affineMaps];
    positions.forEach((position, k) => (affineMaps[position] = this.affineMaps[k]));
    return new Shifted(affineMaps, positions[this.constant] ?? -1, this.level);
  }

  override nested(uncentred: boolean): Shifted {
    const { affineMaps, constant, level } = this;
    return new Shifted(
      affineMaps.map((affineMap, k) =>
        k < constant || (uncentred && k > constant) ? { ...affineMap, offset: 0 } : affineMap,
      ),
      constant,
      level,
    );
  }

  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    for (let k = 0; k < this.affineMaps.length; k++) {
      if (k === this.constant) writeOnes(rows, roots, out.address(k));
      else applyAffineMap(this.affineMaps[k], rows, inputs[k - this.lead], roots, out.address(k));
    }
  }

  evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void {
    this.affineMaps.forEach((map, k) => {
      if (k === this.constant) out.fill(k, 1);
      else out.assignShifted(rows, k, inputs[k - this.lead], map.scale, map.offset);
    });
  }

  override constantHolds(rows: number, inputs: Inputs, weights: number): boolean {
    const { level } = this;
    if (level === null) return true;
    const { min, max, deviation } = describer(rows, weights)(inputs[this.constant]);
    // A NaN can slip past the extremes, but not past the deviation.
    return min >= level && max <= level && deviation === 0;
  }

  /** The ones stand for input/level, and every centred column has had a multiple of them taken off. */
  override correctConstant(rows: number, inputs: Inputs, out: Panel): void {
    const { level } = this;
    if (level === null) return;
    const excess = scratch(out.stride / 8);
    const scale = 2 ** -exponentOf(level);
    shift(rows, inputs[this.constant], scale, level * scale, excess);
    this.affineMaps.forEach(({ offset }, k) => {
      if (offset !== 0) axpy(rows, -offset / (level * scale), excess, out.address(k));
    });
  }

  /** An input that was found to be constant has a part in every centred column: see `correctConstant`. */
  protected differentiate(inputs: Inputs, height: number, by: Inputs): Stencil[] {
    if (by.length > 1) return [];
    const { affineMaps, constant, level, lead } = this;
    const ones = withValues(this.denseStencil(inputs, height), (rows, roots, out) =>
      affineMaps.forEach((_, k) => writeOnes(rows, roots, out.address(k))),
    );
    return [
      scaled(ones, (k) => {
        const { scale, offset } = affineMaps[k];
        const own = inputs[k - lead] === by[0] ? scale : 0;
        return level !== null && inputs[constant] === by[0] ? own - offset / level : own;
      }),
    ];
  }

  protected override uncentring(): ColumnOperation[] {
    return this.affineMaps.flatMap(({ offset }, k) =>
      k === this.constant || offset === 0
        ? []
        : { target: this.constant, source: k, factor: -offset },
    );
  }

  override unit(term: number): Unit {
    if (term !== this.constant) return { exponent: this.affineMaps[term].exponent, divisor: 1 };
    const level = this.level ?? 1;
    const exponent = exponentOf(level);
    return { exponent, divisor: level * 2 ** -exponent };
  }

  override changeTo(next: this): ColumnOperation[] {
    const { affineMaps, constant } = this;
    const operations = affineMaps.flatMap((affineMap, k) => {
      if (k === constant) return [];
      const target = next.affineMaps[k];
      if (k !== next.constant) {
        return [rescaling(k, affineMap, target), ...recentring(k, constant, affineMap, target)];
      }
      // The constant has moved here from another column, which turned out to vary.
      const cleared = { target: k, source: k, factor: 0 };
      return constant < 0 ? [] : [cleared, { target: k, source: constant, factor: 1 }];
    });
    if (this.level !== null && constant !== next.constant) {
      const factor =
        this.level * next.affineMaps[constant].scale - next.affineMaps[constant].offset;
      operations.push({ target: constant, source: constant, factor });
    }
    return operations;
  }
}
