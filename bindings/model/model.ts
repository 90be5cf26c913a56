import type { Basis } from "../basis/basis.js";
import { bindModel } from "../basis/bind.js";
import type { Callback, Input, Part } from "../basis/design.js";
import type { Batch } from "../data/batch.js";
import { isPlainColumn } from "../data/forms.js";
import { Nearest, Selection, type Source } from "../data/selection.js";
import type { Shape } from "../data/table.js";
import type { Level } from "../data/types.js";
import { count, show } from "../errors.js";
import { checkState, checkTerms } from "../limits.js";
import { tabulate } from "../numbers.js";
import { Panel } from "../wasm/panel.js";
import type { Metric } from "./metric.js";

/** The options that decide what problem is solved, as opposed to how. */
export interface Specification {
  readonly basis: Basis;
  readonly metric: Metric | null;
  /** Null for calls that have no such option, and so refuse a missing value without advice. */
  readonly missing: "error" | "omit" | null;
  readonly penalised?: boolean;
}

/** What the first batch of data settles. */
export interface Layout {
  readonly predictors: Shape;
  readonly outputs: Shape;
  /** Whether y is a plain column, which makes every statistic a number. */
  readonly plain: boolean;
  /** Whether the weights tie the outputs together, as blocks do, and a metric does under a penalty. */
  readonly tied: boolean;
  /** The names of the columns of x that hold dates. Null if a stored model does not say. */
  readonly dates: readonly string[] | null;
  /** For each column of x whose levels are being discovered, those so far. */
  readonly levels?: readonly (readonly Level[] | null)[];
}

export function layoutOf(
  { x, y, blocks }: Batch,
  { metric, penalised = false }: Specification,
): Layout {
  return {
    predictors: { cols: x.cols, names: x.names },
    outputs: { cols: y?.cols ?? 0, names: y?.names ?? null },
    plain: y !== null && isPlainColumn(y),
    tied: blocks !== null || (metric !== null && penalised),
    dates: namesOf(x, "x").filter((_, k) => x.holdsDates(k)),
  };
}

/** A part of the design, placed among the features that it reads and the unknowns it multiplies. */
export interface Equation extends Part {
  /** The feature that each of its inputs is. */
  readonly features: readonly number[];
  /** Its term k multiplies unknown `first + k·step`. */
  readonly first: number;
  readonly step: number;
  /** Where its working columns start among those of all equations. */
  readonly column: number;
}

/**
 * The shape of a problem. Every form comes down to one of two:
 *
 * - *Separable*: a scalar basis under scalar weights or a constant metric. One equation serves all
 *   outputs, which are so many right-hand sides, or *responses*, of one factorisation.
 * - *Coupled*: a vector basis, or weights that tie the outputs. Each output has an equation, and an observation is
 *   whitened into q rows of a system with a single response.
 *
 * *Features* are the columns that equations read: those of the callbacks, then those selected from x.
 */
export class Model {
  readonly terms: readonly string[];
  readonly coupled: boolean;
  readonly shared: boolean;
  readonly equations: readonly Equation[];
  readonly predictorNames: readonly string[];
  readonly outputNames: readonly string[];
  /** The columns of x that are read, in the order that the basis first asks for them. */
  readonly sources: Source[] = [];
  /** Each callback, with the first feature that it fills and the sources that it reads. */
  readonly callbacks = new Map<
    Callback,
    { readonly first: number; readonly reads: readonly number[] }
  >();
  /** How many features the callbacks fill. */
  readonly computed: number = 0;
  /** How many working columns the equations have between them. */
  readonly columns: number = 0;
  readonly unknowns: number;
  readonly responses: number;
  /** Whether the design is the selection of x itself, after a constant if one is added. */
  readonly direct: boolean;

  constructor(
    readonly specification: Specification,
    readonly layout: Layout,
  ) {
    const { basis } = specification;
    const q = layout.outputs.cols;
    checkOutputs(specification, layout);
    this.predictorNames = namesOf(layout.predictors, "x");
    const predictors = this.predictorNames.map((name, column) => ({
      name,
      column,
      seen: layout.levels?.[column] ?? undefined,
    }));
    this.outputNames = namesOf(layout.outputs, "y");
    const design = bindModel(specification, predictors, this.outputNames);
    const m = design.terms.length;
    if (m === 0) throw new RangeError("the model has no terms, because x has no columns");

    const repeated = basis.kind === "scalar" && layout.tied;
    this.terms = design.terms;
    this.shared = design.shared;
    this.coupled = basis.kind === "vector" || layout.tied;
    this.unknowns = repeated ? m * q : m;
    this.responses = this.coupled ? 1 : q;
    checkTerms(this.unknowns, repeated ? ` (${m} for each of ${q} coupled outputs)` : "");
    const sizes = `${count(m, "term")} and ${count(q, "output")}`;
    checkState((this.unknowns + (this.crossed ? q : 1)) * (this.unknowns + this.responses), sizes);
    // A tile has at least 16 rows, each with its own design and weight block.
    checkState(16 * (this.coupled ? q * (q + (this.shared ? m : 0)) : q), sizes);

    const parts = repeated ? tabulate(q, () => design.parts[0]) : design.parts;
    const positions = new Map<unknown, number>();
    const sourceOf = ({ column, levels, open }: Source): number => {
      const key = levels ? JSON.stringify([column, open ? null : levels]) : column;
      if (!positions.has(key)) positions.set(key, this.sources.push({ column, levels, open }) - 1);
      return positions.get(key) as number;
    };
    for (const { callback } of design.parts.flatMap(({ inputs }) => inputs)) {
      if (!callback || this.callbacks.has(callback)) continue;
      this.callbacks.set(callback, { first: this.computed, reads: callback.reads.map(sourceOf) });
      this.computed += callback.width;
    }
    const featureOf = (input: Input): number => {
      const placed = input.callback && this.callbacks.get(input.callback);
      return placed ? placed.first + input.column : this.computed + sourceOf(input);
    };
    const equations: Equation[] = [];
    for (const [output, part] of parts.entries()) {
      equations.push({
        size: part.size,
        inputs: part.inputs,
        constant: part.constant,
        plain: part.plain,
        coordinates: part.coordinates,
        restore: part.restore,
        features: part.inputs.map(featureOf),
        first: repeated ? output : this.shared ? 0 : this.columns,
        step: repeated ? q : 1,
        column: this.columns,
      });
      this.columns += part.size;
    }
    this.equations = equations;
    const [{ plain = false, inputs }] = equations;
    this.direct =
      plain && !this.coupled && this.computed === 0 && inputs.length === this.sources.length;
  }

  get outputs(): number {
    return this.layout.outputs.cols;
  }

  get features(): number {
    return this.computed + this.sources.length;
  }

  get inputs(): Input[] {
    return this.equations.flatMap(({ inputs }) => inputs);
  }

  /** Whether every column of x is read as it is, and in order. */
  get readsAll(): boolean {
    const { sources } = this;
    return (
      sources.length === this.layout.predictors.cols &&
      sources.every(({ column, levels }, k) => column === k && !levels)
    );
  }

  /** What a later x must be like. */
  get predictors(): Shape {
    const { predictors } = this.layout;
    return this.readsAll
      ? predictors
      : { ...predictors, needed: new Set(this.sources.map(({ column }) => column)) };
  }

  /** A batch with only the columns of x that are read. */
  select(batch: Batch): Batch {
    return this.readsAll
      ? batch
      : { ...batch, x: new (batch.y ? Selection : Nearest)(batch.x, this.sources) };
  }

  /** The same model, knowing that these columns hold dates too. It is this one if that is no news. */
  withDates(names: readonly string[]): Model {
    const known = this.layout.dates ?? [];
    const dates = [...new Set([...known, ...names])];
    return dates.length > known.length
      ? new Model(this.specification, { ...this.layout, dates })
      : this;
  }

  /** Whether the products of different responses' residuals matter, as they do under a metric. */
  get crossed(): boolean {
    return !this.coupled && this.specification.metric !== null;
  }

  /** Whether the working columns of all equations can be prepared where x lies. */
  get inPlace(): boolean {
    return (
      this.direct || (this.shared && this.computed === 0 && this.columns === this.sources.length)
    );
  }

  /** Whether the outputs share one residual sum of squares. */
  get pooled(): boolean {
    return this.coupled || this.crossed;
  }

  /** The equation that explains an output. */
  equationOf(output: number): number {
    return this.coupled ? output : 0;
  }

  /** The response that an output contributes to. */
  responseOf(output: number): number {
    return this.coupled ? 0 : output;
  }

  /** Of some numbers that belong to the unknowns, those of an output's terms. */
  ownOf(output: number, values: Float64Array): number[] {
    const { size, first, step } = this.equations[this.equationOf(output)];
    return tabulate(size, (k) => values[first + k * step]);
  }

  /** The same for each of several vectors, in a new panel. */
  ownOfEach(output: number, vectors: Float64Array): Panel {
    const { size } = this.equations[this.equationOf(output)];
    const panel = Panel.allocate(vectors.length / this.unknowns, size);
    for (let k = 0; k < panel.count; k++)
      panel.view(k).set(this.ownOf(output, vectors.subarray(k * this.unknowns)));
    return panel;
  }

  /** Refuses blocks that this model has no place for. */
  checkBlocks({ blocks }: Batch): void {
    if (blocks && this.specification.metric) {
      throw new TypeError(
        "give either metric or weightBlocks: a block takes the place of the metric",
      );
    }
    if (blocks && !this.coupled) {
      throw new TypeError(
        "weightBlocks couple the outputs, so they must come with the first batch too",
      );
    }
  }

  /** An unknown, for a message: `column 7 ("x^7")`. */
  describe(unknown: number): string {
    const copies = this.unknowns / this.terms.length;
    const output = copies > 1 ? ` of output ${unknown % copies}` : "";
    return `column ${unknown} (${show(this.terms[Math.floor(unknown / copies)])}${output})`;
  }
}

function namesOf({ cols, names }: Shape, letter: string): readonly string[] {
  return names ?? tabulate(cols, (k) => (cols === 1 ? letter : `${letter}${k + 1}`));
}

function checkOutputs({ basis, metric }: Specification, { outputs }: Layout): void {
  const q = outputs.cols;
  const expected = basis.description.outputs ?? q;
  if (expected !== q) {
    throw new RangeError(`y must have ${count(expected, "column")} to match the basis, got ${q}`);
  }
  if (metric && metric.size !== q) {
    throw new RangeError(`metric must be ${q}×${q} to match y, got ${metric.size}×${metric.size}`);
  }
}
