import { type Axis, chooseAxes, chooseAxis, recentring, rescaling } from "../coordinates/axis.js";
import {
  type Combination,
  type Coordinates,
  growthOf,
  renumber,
  type Stage,
  type Step,
  type Unit,
  unitOf,
} from "../coordinates/coordinates.js";
import { scalingExponent, tabulate } from "../numbers.js";
import type { Model } from "./model.js";
import { joinEach, type Survey } from "./survey.js";

/**
 * Working coordinates for a whole model: for its equations, its outputs and its weights. They keep
 * the arithmetic well scaled and well conditioned, and change no answer.
 *
 * Steps here count the unknowns first and then the responses, like the columns of a triangle.
 */
export class Frame {
  constructor(
    readonly model: Model,
    readonly equations: readonly Coordinates[],
    readonly outputs: readonly Axis[],
    /** Root weights are divided by 2 to this power. */
    readonly weightExponent: number,
  ) {}

  static choose(model: Model, { inputs, outputs }: Survey): Frame {
    // Columns that multiply the same unknown must share a scale, as must outputs that are summed.
    const joint = model.shared ? inputs.reduce(joinEach) : null;
    const equations = model.equations.map((equation, e) =>
      equation.coordinates(joint ?? inputs[e]),
    );
    const centred = outputs.map((_, output) => equations[model.equationOf(output)].constant >= 0);
    const axes = model.coupled
      ? chooseAxes(outputs, centred)
      : outputs.map((profile, output) => chooseAxis(profile, centred[output]));
    const mass = [...outputs, ...inputs[0]].reduce((most, { mass }) => Math.max(most, mass), 0);
    return new Frame(model, equations, axes, scalingExponent(mass));
  }

  /** The unknown that multiplies an output's column of ones, or −1. */
  constantOf(output: number): number {
    const e = this.model.equationOf(output);
    const { first, step } = this.model.equations[e];
    const { constant } = this.equations[e];
    return constant < 0 ? -1 : first + constant * step;
  }

  /** Those unknowns, for every equation that has one. */
  get constants(): number[] {
    return this.equations.map((_, e) => this.constantOf(e)).filter((k) => k >= 0);
  }

  /** The unknowns whose errors conversion magnifies, like that of a high power of a timestamp. */
  get magnified(): Set<number> {
    return new Set(this.steps("expansion").map(({ source }) => source));
  }

  /** The outputs that were centred and make up a response, each with its offset and its constant. */
  offsetsOf(response: number): { constant: number; offset: number }[] {
    const outputs = this.model.coupled ? tabulate(this.model.outputs, (k) => k) : [response];
    return outputs
      .map((output) => ({ constant: this.constantOf(output), offset: this.outputs[output].offset }))
      .filter(({ constant }) => constant >= 0);
  }

  steps(...stages: Stage[]): Step[] {
    return stages.flatMap((stage) => this.collect((coordinates) => coordinates.steps?.(stage)));
  }

  /** The frame once the data have been folded, given a way to factor the columns of some unknowns. */
  settled(factorise: (unknowns: number[]) => number[][]): Frame {
    const unit = 2 ** this.weightExponent;
    const equations = this.model.equations.map(({ first, step }, e) => {
      const own = (columns: readonly number[]): number[][] =>
        factorise(columns.map((k) => first + k * step)).map((row) =>
          row.map((entry) => entry * unit),
        );
      return this.equations[e].settled?.(own) ?? this.equations[e];
    });
    return new Frame(this.model, equations, this.outputs, this.weightExponent);
  }

  /** The same frame with no column centred on a later constant. It is this one if the constants come first. */
  nested(): Frame {
    if (this.equations.every(({ constant }) => constant <= 0)) return this;
    const equations = this.equations.map((own) => own.nested?.(false) ?? own);
    return new Frame(this.model, equations, this.outputs, this.weightExponent);
  }

  /** The unit of each unknown's term. */
  units(): Unit[] {
    const units = new Array<Unit>(this.model.unknowns);
    this.model.equations.forEach(({ size, first, step }, e) => {
      for (let k = 0; k < size; k++) units[first + k * step] = unitOf(this.equations[e], k);
    });
    return units;
  }

  /** Steps that turn whitened columns in this frame into those of one chosen for more rows. */
  changeTo(next: Frame): Step[] {
    const { unknowns, responses } = this.model;
    const reweighting = 2 ** (this.weightExponent - next.weightExponent);
    const ofResponses = [
      ...tabulate(responses, (r) => rescaling(unknowns + r, this.outputs[r], next.outputs[r])),
      ...this.outputs.flatMap((axis, output) => {
        const column = unknowns + this.model.responseOf(output);
        return recentring(column, this.constantOf(output), axis, next.outputs[output]);
      }),
    ];
    return [
      // Responses first, while the columns of ones are still as this frame had them. They are
      // reweighted in the same steps, because in between their squares could overflow.
      ...ofResponses.map((step) => ({ ...step, factor: step.factor * reweighting })),
      ...this.collect((coordinates, e) => coordinates.changeTo?.(next.equations[e])),
      ...tabulate(unknowns, (k) => ({ target: k, source: k, factor: reweighting })),
    ].filter(({ target, source, factor }) => factor !== (target === source ? 1 : 0));
  }

  /** This frame's columns in terms of those of the same frame for fewer levels. */
  grownFrom(earlier: Frame): Combination[] {
    const { equations, unknowns, responses } = this.model;
    const columns = tabulate(unknowns + responses, (k): Combination => [
      [k - unknowns + earlier.model.unknowns, 1],
    ]);
    equations.forEach(({ first, step }, e) => {
      const old = earlier.model.equations[e];
      growthOf(this.equations[e], earlier.equations[e]).forEach((combination, k) => {
        columns[first + k * step] = combination.map(([j, factor]) => [
          old.first + j * old.step,
          factor,
        ]);
      });
    });
    return columns;
  }

  /** The steps of every equation that has unknowns of its own, renumbered to those unknowns. */
  private collect(stepsOf: (coordinates: Coordinates, e: number) => Step[] | undefined): Step[] {
    const { equations, shared } = this.model;
    return equations.slice(0, shared ? 1 : undefined).flatMap(({ size, first, step }, e) => {
      const steps = stepsOf(this.equations[e], e) ?? [];
      return first === 0 && step === 1
        ? steps
        : renumber(
            steps,
            tabulate(size, (k) => first + k * step),
          );
    });
  }
}
