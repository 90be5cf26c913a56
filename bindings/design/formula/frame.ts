// R's model frame: the columns x and y that a formula makes of some data. With them a formula is one
// more basis, and nothing past this point needs to know of it.

import { type Expression, inputsOf } from "../../core/expression/expression.js";
import { Tape } from "../../core/expression/tape.js";
import { type Computation, Computed } from "../../data/computed.js";
import { readRowOrTable } from "../../data/forms.js";
import type { Kind } from "../../data/named.js";
import type { Table } from "../../data/table.js";
import type { Level } from "../../data/types.js";
import type { Design } from "../design.js";
import { compileFormula, type Formula } from "./formula.js";
import { Lowering, type Schema } from "./lower.js";
import { numeric } from "./typed.js";
import { addOffset, derivativeAt, type Missing } from "./values.js";
import type { FrameColumn } from "./variables.js";

/** All that a frame is made from. It is also its stored form: see docs/formats.md. */
export interface Recipe {
  readonly text: string;
  /** Whether some rows count for less than others, or not at all. */
  readonly selective: boolean;
  /** The columns that the formula names. */
  readonly kinds: readonly (readonly [name: string, kind: Kind])[];
  /** All the columns, if it has a dot. */
  readonly names: readonly string[] | null;
  /** What its transforms have learned. */
  readonly learned: readonly (readonly [what: string, value: number])[];
  /** Those of a nonlinear formula. */
  readonly parameters?: readonly string[];
}

export type Compiler = (recipe: Recipe, schema: Schema, lowering: Lowering) => Formula;

/** Makes a table of some columns from any form of data. */
export interface Extractor {
  (data: unknown): Table;
  /** The columns of the data that it reads. */
  readonly reads: readonly string[];
}

function schemaOf({ kinds, names }: Recipe): Schema {
  const known = new Map(kinds);
  return { names: () => names ?? [], kindOf: (name) => known.get(name) };
}

export class Frame {
  readonly recipe: Recipe;
  readonly formula: Formula;
  readonly lowering: Lowering;
  private extractors?: Record<"x" | "y" | "observed" | "offset", Extractor>;

  /** @param schema Only `probe` gives one, since a frame must not keep a view of the caller's data. */
  constructor(
    recipe: Recipe,
    readonly compile: Compiler = compileFormula,
    schema: Schema = schemaOf(recipe),
  ) {
    this.recipe = recipe;
    this.lowering = new Lowering(schema, new Map(recipe.learned), recipe.parameters);
    this.formula = compile(recipe, schema, this.lowering);
  }

  /** The frame for data with these columns, which has yet to learn anything. */
  static probe(
    given: Pick<Recipe, "text" | "selective" | "parameters">,
    { names: list, kindOf }: Schema,
    compile?: Compiler,
  ): Frame {
    const blank = { ...given, kinds: [], names: null, learned: [] };
    let names: Recipe["names"] = null;
    const { kinds } = new Frame(blank, compile, { names: () => (names ??= list()), kindOf })
      .lowering;
    return new Frame({ ...blank, kinds: [...kinds], names }, compile);
  }

  /** x, y without any offset and with it, and that offset as a table of one column or none. It must have no lesson left. */
  get read(): Record<"x" | "y" | "observed" | "offset", Extractor> {
    const { predictors, responses, observed = responses, plain, offset } = this.formula;
    if (this.extractors) return this.extractors;
    const shift = offset ? [offset] : [];
    // Both are read from new rows, which must have the same form for each.
    const needed = this.namesRead([...predictors, ...shift]);
    return (this.extractors = {
      x: this.extractor(predictors, needed),
      y: this.extractor(responses, undefined, plain),
      observed: this.extractor(observed, undefined, plain),
      offset: this.extractor(shift, needed),
    });
  }

  /** The name of the only column that predictions read, if that holds numbers or dates. */
  get abscissa(): string | null {
    const { reads } = this.read.x;
    const kind = reads.length === 1 && this.lowering.kinds.get(reads[0]);
    return kind === "number" || kind === "date" ? reads[0] : null;
  }

  private namesRead(columns: readonly FrameColumn[]): string[] {
    const { leaves } = this.lowering;
    const names = columns.flatMap(
      ({ column, expression }) =>
        column ?? inputsOf(expression as Expression).flatMap((k) => leaves[k].columns),
    );
    return [...new Set(names)];
  }

  extractor(
    columns: readonly FrameColumn[],
    reads: readonly string[] = this.namesRead(columns),
    plain = false,
  ): Extractor {
    const { leaves, texts } = this.lowering;
    const positions = new Map(reads.map((name, k) => [name, k]));
    const place = (names: readonly string[]): number[] =>
      names.map((name) => positions.get(name) as number);
    const computations = columns.map(
      ({ name, label = name, type, column, expression }): Computation => {
        if (column !== undefined)
          return { name, label, operands: [{ columns: place([column]) }], tape: null };
        const tape = new Tape([expression as Expression]);
        const operands = tape.inputs.map((k) => ({
          ...leaves[k],
          columns: place(leaves[k].columns),
        }));
        const levels = { number: undefined, boolean: [false, true], string: texts }[type];
        return { name, label, operands, tape, levels };
      },
    );
    const asTheyAre =
      !plain &&
      reads.length === columns.length &&
      columns.every(({ name, column }, k) => name === column && name === reads[k]);
    const shape = { cols: reads.length, names: reads };
    const extract = (data: unknown): Table => {
      // Even a table without columns has to know its rows.
      const source = readRowOrTable("data", data, reads.length > 0 ? shape : undefined);
      return asTheyAre && reads.length > 0 ? source : new Computed(source, computations, plain);
    };
    return Object.assign(extract, { reads });
  }

  /** An expression's values at new rows. */
  evaluate(expression: Expression, data: unknown): Table {
    return this.extractor([{ ...numeric(expression), key: "", name: "" }], this.read.x.reads)(data);
  }

  addOffset(data: unknown, arrays: readonly (Float64Array | undefined)[], missing: Missing): void {
    addOffset(this, data, arrays, missing);
  }

  /** A derivative by some of the columns that predictions read. */
  differentiate(
    design: Design,
    data: unknown,
    by: readonly number[],
    partial: (by: readonly number[]) => Float64Array,
  ): Float64Array {
    const names = by.map((k) => this.read.x.reads[k]);
    return derivativeAt(this, design, data, names, partial);
  }

  /** The columns of the data that predictions read. */
  predictors({ sources }: Design): { name: string; levels?: Level[] }[] {
    const { predictors } = this.formula;
    const factors = new Map(
      sources.flatMap(({ column, levels }) =>
        levels ? [[predictors[column].column, levels]] : [],
      ),
    );
    return this.read.x.reads.map((name) => {
      const levels = factors.get(name);
      return levels ? { name, levels: [...levels] } : { name };
    });
  }

  /**
   * Refuses a factor whose levels, now that all are known, are not what the formula took them to be.
   *
   * @param effectsOf If the rows go to several fits, how many levels a column has in each, added up.
   */
  checkFactors({ layout }: Design, rows: number, effectsOf?: (column: number) => number): void {
    this.formula.predictors.forEach(({ check }, column) => {
      const levels = layout.levels?.[column] ?? [];
      check?.(levels, () => rows / (effectsOf?.(column) ?? levels.length));
    });
  }
}
