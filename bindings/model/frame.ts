import { type Axis, chooseAxes, chooseAxis, recentring, rescaling } from "../coordinates/axis.js";
import type { Coordinates, Step, Unit } from "../coordinates/coordinates.js";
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

  /** The outputs that were centred and make up a response, each with its offset and its constant. */
  offsetsOf(response: number): { constant: number; offset: number }[] {
    const outputs = this.model.coupled ? tabulate(this.model.outputs, (k) => k) : [response];
    return outputs
      .map((output) => ({ constant: this.constantOf(output), offset: this.outputs[output].offset }))
      .filter(({ constant }) => constant >= 0);
  }

  uncentring(): Step[] {
    return this.collect((coordinates) => coordinates.uncentring());
  }

  expansion(): Step[] {
    return this.collect((coordinates) => coordinates.expansion());
  }

  /** The unit of each unknown's term. */
  units(): Unit[] {
    const units = new Array<Unit>(this.model.unknowns);
    this.model.equations.forEach(({ size, first, step }, e) => {
      for (let k = 0; k < size; k++) units[first + k * step] = this.equations[e].unit(k);
    });
    return units;
  }

  /** Steps that turn whitened columns in this frame into those of one chosen for more rows. */
  changeTo(next: Frame): Step[] {
    const { unknowns, responses } = this.model;
    const reweighting = 2 ** (this.weightExponent - next.weightExponent);
    return [
      // Responses first, while the columns of ones are still as this frame had them.
      ...tabulate(responses, (r) => rescaling(unknowns + r, this.outputs[r], next.outputs[r])),
      ...this.outputs.flatMap((axis, output) => {
        const column = unknowns + this.model.responseOf(output);
        return recentring(column, this.constantOf(output), axis, next.outputs[output]);
      }),
      ...this.collect((coordinates, e) => coordinates.changeTo(next.equations[e])),
      ...tabulate(unknowns + responses, (k) => ({ target: k, source: k, factor: reweighting })),
    ].filter(({ target, source, factor }) => factor !== (target === source ? 1 : 0));
  }

  /** The steps of every equation that has unknowns of its own, renumbered to those unknowns. */
  private collect(stepsOf: (coordinates: Coordinates, e: number) => Step[]): Step[] {
    const { equations, shared } = this.model;
    return equations.slice(0, shared ? 1 : undefined).flatMap(({ first, step }, e) =>
      stepsOf(this.equations[e], e).map(({ target, source, factor }) => ({
        target: first + target * step,
        source: first + source * step,
        factor,
      })),
    );
  }
}
