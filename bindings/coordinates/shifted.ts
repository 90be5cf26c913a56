import type { Field } from "../field.js";
import { exponentOf } from "../numbers.js";
import type { Extended } from "../wasm/extended.js";
import type { Panel } from "../wasm/panel.js";
import { kernels, scratch } from "../wasm/workspace.js";
import {
  applyAxis,
  type Axis,
  chooseAxis,
  makeAxis,
  recentring,
  rescaling,
  restoreAxis,
  saveAxis,
  writeOnes,
} from "./axis.js";
import type { Coordinates, Inputs, Stage, Step, Unit } from "./coordinates.js";
import { type Profile, profiler } from "./profile.js";

/** Whether a constant is put before the inputs, looked for among them, or neither. */
export type Constant = "added" | "found" | "none";

/** The axis of the constant, which maps anything to 1. */
const ONES: Axis = { exponent: 0, scale: 0, offset: -1 };

/** Terms that are the inputs themselves: each is scaled, and centred if there is a constant. */
export class Shifted implements Coordinates {
  /** How many terms come before the first input. */
  private readonly lead: number;

  constructor(
    private readonly axes: readonly Axis[],
    readonly constant: number,
    /** The value of the input that was found to be constant, if the constant is one. */
    private readonly level: number | null,
  ) {
    this.lead = constant >= 0 && level === null ? 1 : 0;
  }

  static choose(profiles: readonly Profile[], constant: Constant): Shifted {
    if (constant === "added") {
      return new Shifted([ONES, ...profiles.map((profile) => chooseAxis(profile, true))], 0, null);
    }
    const found =
      constant === "found" ? profiles.findIndex(({ min, max }) => min === max && min !== 0) : -1;
    const axes = profiles.map((profile, k) =>
      k === found ? ONES : chooseAxis(profile, found >= 0),
    );
    return new Shifted(axes, found, found >= 0 ? profiles[found].min : null);
  }

  /** An added constant, and inputs that are centred at these values and not scaled. */
  static about(centres: readonly number[]): Shifted {
    return new Shifted([ONES, ...centres.map((centre) => makeAxis(0, centre))], 0, null);
  }

  static restore(saved: Field, size: number, kind: Constant): Shifted {
    // In version 1, terms that came before the constant of a `concat` did not borrow it.
    if (kind === "added" && saved.get("constant").value === -1)
      return new Shifted([ONES, ...Shifted.restore(saved, size - 1, "none").axes], 0, null);
    const [least, most] = { added: [0, 0], found: [-1, size - 1], none: [-1, -1] }[kind];
    const constant = saved.get("constant").integer(least, most);
    const level = kind === "found" && constant >= 0 ? saved.get("level").finite() : null;
    const axes = saved
      .get("axes")
      .list(size)
      .map((axis, k) => (k === constant ? ONES : restoreAxis(axis)));
    return new Shifted(axes, constant, level);
  }

  get size(): number {
    return this.axes.length;
  }

  save(): object {
    return { constant: this.constant, level: this.level, axes: this.axes.map(saveAxis) };
  }

  /** The same working columns, with column k moved to `positions[k]`. */
  moved(positions: readonly number[]): Shifted {
    const axes = [...this.axes];
    positions.forEach((position, k) => (axes[position] = this.axes[k]));
    return new Shifted(axes, positions[this.constant] ?? -1, this.level);
  }

  nested(early: boolean): Shifted {
    const { axes, constant, level } = this;
    return new Shifted(
      axes.map((axis, k) =>
        k < constant || (early && k > constant) ? { ...axis, offset: 0 } : axis,
      ),
      constant,
      level,
    );
  }

  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    for (let k = 0; k < this.axes.length; k++) {
      if (k === this.constant) writeOnes(rows, roots, out.address(k));
      else applyAxis(this.axes[k], rows, inputs[k - this.lead], roots, out.address(k));
    }
  }

  evaluateExactly(rows: number, inputs: Inputs, out: Extended): void {
    this.axes.forEach(({ scale, offset }, k) => {
      if (k === this.constant) return out.fill(k, 1);
      const source = inputs[k - this.lead];
      kernels.shiftExactly(rows, source, scale, offset, out.address(k), out.gap);
    });
  }

  evaluateTerms(rows: number, inputs: Inputs, out: Panel): void {
    const axes = this.axes.map((axis) => ({ ...axis, offset: 0 }));
    new Shifted(axes, this.constant, this.level).evaluate(rows, inputs, null, out);
  }

  holds(rows: number, inputs: Inputs, weights: number): boolean {
    const { level } = this;
    if (level === null) return true;
    const { min, max, deviation } = profiler(rows, weights)(inputs[this.constant]);
    // A NaN can slip past the extremes, but not past the deviation.
    return min >= level && max <= level && deviation === 0;
  }

  /** The ones stand for input/level, and every centred column has had a multiple of them taken off. */
  depart(rows: number, inputs: Inputs, out: Panel): void {
    const { level } = this;
    if (level === null) return;
    const excess = scratch(out.stride / 8);
    const scale = 2 ** -exponentOf(level);
    kernels.shift(rows, inputs[this.constant], scale, level * scale, excess);
    this.axes.forEach(({ offset }, k) => {
      if (offset !== 0) kernels.axpy(rows, -offset / (level * scale), excess, out.address(k));
    });
  }

  steps(stage: Stage): Step[] {
    if (stage !== "uncentring") return [];
    return this.axes.flatMap(({ offset }, k) =>
      k === this.constant || offset === 0
        ? []
        : { target: this.constant, source: k, factor: -offset },
    );
  }

  unit(term: number): Unit {
    if (term !== this.constant) return { exponent: this.axes[term].exponent, divisor: 1 };
    const level = this.level ?? 1;
    const exponent = exponentOf(level);
    return { exponent, divisor: level * 2 ** -exponent };
  }

  changeTo(next: this): Step[] {
    const { axes, constant } = this;
    const steps = axes.flatMap((axis, k) => {
      if (k === constant) return [];
      const target = next.axes[k];
      if (k !== next.constant) {
        return [rescaling(k, axis, target), ...recentring(k, constant, axis, target)];
      }
      // The constant has moved here from another column, which turned out to vary.
      const cleared = { target: k, source: k, factor: 0 };
      return constant < 0 ? [] : [cleared, { target: k, source: constant, factor: 1 }];
    });
    if (this.level !== null && constant !== next.constant) {
      const factor = this.level * next.axes[constant].scale - next.axes[constant].offset;
      steps.push({ target: constant, source: constant, factor });
    }
    return steps;
  }
}
