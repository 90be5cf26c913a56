import { flatten, scalingExponent, tabulate } from "../../core/numbers.js";
import { type ColumnOperation, renumber } from "../../linalg/column-operations.js";
import type { Design } from "../design.js";
import { type AffineMap, chooseAffineMaps, recentring, rescaling } from "./affine-map.js";
import { type DataStatistics, joinEach } from "./data-statistics.js";
import type { Effects } from "./effects.js";
import type { Stage, Unit, WorkingBasis } from "./working-basis.js";

/**
 * The working bases of a design's equations, and the scales of its outputs and weights. They keep
 * the arithmetic well scaled and well conditioned, and change no answer.
 *
 * Column operations here count the unknowns first and then the responses, like the columns of a factor.
 */
export class Preconditioner {
  private readonly stages: Partial<Record<Stage, readonly ColumnOperation[]>> = {};

  constructor(
    readonly design: Design,
    readonly equations: readonly WorkingBasis[],
    readonly outputs: readonly AffineMap[],
    /** Root weights are divided by 2 to this power. */
    readonly weightExponent: number,
    /** Present while absorbed effects are taken from the working columns and the outputs. */
    readonly effects?: Effects,
  ) {}

  static choose(design: Design, { inputs, outputs }: DataStatistics): Preconditioner {
    // Columns that multiply the same unknown must share a scale, as must outputs that are summed.
    const equations = design.groups.flatMap((group) => {
      const joint = group.map((e) => inputs[e]).reduce(joinEach);
      return group.map((e) => design.equations[e].workingBasis(joint));
    });
    const { responses, outputsOf, equationOf } = design.coupling;
    const affineMaps = tabulate(responses, outputsOf).flatMap((own) =>
      chooseAffineMaps(
        own.map((output) => outputs[output]),
        own.map((output) => equations[equationOf(output)].constant >= 0),
      ),
    );
    const mass = [...outputs, ...inputs[0]].reduce((most, { mass }) => Math.max(most, mass), 0);
    return new Preconditioner(design, equations, affineMaps, scalingExponent(mass));
  }

  /** The unknown that multiplies an output's column of ones, or −1. */
  constantOf(output: number): number {
    const e = this.design.coupling.equationOf(output);
    const { first, step } = this.design.equations[e];
    const { constant } = this.equations[e];
    return constant < 0 ? -1 : first + constant * step;
  }

  /** Those unknowns, for every equation that has one. */
  get constants(): number[] {
    return this.equations.map((_, e) => this.constantOf(e)).filter((k) => k >= 0);
  }

  /** The unknowns whose errors conversion magnifies, like that of a high power of a timestamp. */
  get magnified(): Set<number> {
    return new Set(this.operations("expansion").map(({ source }) => source));
  }

  /** The outputs that were centred and make up a response, each with its offset and its constant. */
  offsetsOf(response: number): { constant: number; offset: number }[] {
    const outputs = this.design.coupling.outputsOf(response);
    return outputs
      .map((output) => ({ constant: this.constantOf(output), offset: this.outputs[output].offset }))
      .filter(({ constant }) => constant >= 0);
  }

  operations(...stages: Stage[]): readonly ColumnOperation[] {
    const lists = stages
      .map((stage) => (this.stages[stage] ??= this.collect((own) => own.operations(stage))))
      .filter(({ length }) => length > 0);
    return lists.length === 1 ? lists[0] : flatten(lists);
  }

  /** The preconditioner once the data have been factored, given a way to factor the columns of some unknowns. */
  finalised(factorise: (unknowns: number[]) => number[][]): Preconditioner {
    // Columns less their effects no longer define any terms.
    if (this.effects) return this;
    const unit = 2 ** this.weightExponent;
    const equations = this.design.equations.map(({ first, step }, e) => {
      const own = (columns: readonly number[]): number[][] =>
        factorise(columns.map((k) => first + k * step)).map((row) =>
          row.map((entry) => entry * unit),
        );
      return this.equations[e].finalised(own);
    });
    if (equations.every((own, e) => own === this.equations[e])) return this;
    return new Preconditioner(this.design, equations, this.outputs, this.weightExponent);
  }

  /** The same preconditioner with no column centred on a later constant. It is this one if the constants come first. */
  nested(): Preconditioner {
    if (this.equations.every(({ constant }) => constant <= 0)) return this;
    const equations = this.equations.map((own) => own.nested(false));
    return new Preconditioner(this.design, equations, this.outputs, this.weightExponent);
  }

  withUncentredOutputs(): Preconditioner {
    const outputs = this.outputs.map((map) => ({ ...map, offset: 0 }));
    return new Preconditioner(this.design, this.equations, outputs, this.weightExponent);
  }

  /** The unit of each unknown's term. */
  units(): Unit[] {
    const units = new Array<Unit>(this.design.unknowns);
    this.design.equations.forEach(({ size, first, step }, e) => {
      for (let k = 0; k < size; k++) units[first + k * step] = this.equations[e].unit(k);
    });
    return units;
  }

  /** The operations that turn whitened columns in this preconditioner into those of one chosen for more rows. */
  changeTo(next: Preconditioner): ColumnOperation[] {
    const { unknowns, responses } = this.design;
    const reweighting = 2 ** (this.weightExponent - next.weightExponent);
    const ofResponses = [
      ...tabulate(responses, (r) => rescaling(unknowns + r, this.outputs[r], next.outputs[r])),
      ...this.outputs.flatMap((affineMap, output) => {
        const column = unknowns + this.design.coupling.responseOf(output);
        return recentring(column, this.constantOf(output), affineMap, next.outputs[output]);
      }),
    ];
    return [
      // Responses first, while the columns of ones are still as this preconditioner had them. They are
      // reweighted in the same operations, because in between their squares could overflow.
      ...ofResponses.map((own) => ({ ...own, factor: own.factor * reweighting })),
      ...this.collect((workingBasis, e) => workingBasis.changeTo(next.equations[e])),
      ...tabulate(reweighting === 1 ? 0 : unknowns, (k) => ({
        target: k,
        source: k,
        factor: reweighting,
      })),
    ].filter(({ target, source, factor }) => factor !== (target === source ? 1 : 0));
  }

  /** The operations of every equation that has unknowns of its own, renumbered to those unknowns. */
  private collect(
    operationsOf: (workingBasis: WorkingBasis, e: number) => ColumnOperation[],
  ): ColumnOperation[] {
    const { equations, groups } = this.design;
    const lists = groups.map(([e]) => {
      const { size, first, step } = equations[e];
      const operations = operationsOf(this.equations[e], e);
      if (first === 0 && step === 1) return operations;
      const unknowns = tabulate(size, (k) => first + k * step);
      return renumber(operations, unknowns);
    });
    return flatten(lists);
  }
}

/** The same preconditioner for a design that differs only in its degree or its levels. */
export function adapted(
  { equations, outputs, weightExponent }: Preconditioner,
  design: Design,
): Preconditioner {
  const own = design.equations.map((equation, e) => equation.adapt(equations[e]));
  return new Preconditioner(design, own, outputs, weightExponent);
}
