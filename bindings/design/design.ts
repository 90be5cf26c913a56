import { count, show } from "../core/errors.js";
import { checkState, checkTerms } from "../core/limits.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import type { Batch } from "../data/batch.js";
import { isPlainColumn } from "../data/forms.js";
import { Nearest, Selection, type SourceColumn } from "../data/selection.js";
import type { Shape } from "../data/table.js";
import type { Level } from "../data/types.js";
import type { FactorShape } from "../linalg/factor.js";
import type { Basis } from "./bases/basis.js";
import { bindTerms } from "./bases/bind.js";
import type { Callback, Input, Part } from "./bases/terms.js";
import { type Coupling, separate, stacked, underMetric } from "./coupling.js";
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
  /** Whether a row's weight is a number, or a block that ties its outputs together, as a metric does under a penalty. */
  readonly weighting: "rows" | "blocks";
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
    weighting: blocks || (metric && penalised) ? "blocks" : "rows",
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
 * A basis compiled against the columns: the shape of a problem, with none of its rows.
 *
 * *Features* are the columns that equations read: those of the callbacks, then those selected from x.
 */
export class Design {
  readonly terms: readonly string[];
  readonly coupling: Coupling;
  readonly equations: readonly Equation[];
  /** The equations by position, in groups that each multiply the same unknowns. */
  readonly groups: readonly (readonly number[])[];
  readonly predictorNames: readonly string[];
  readonly outputNames: readonly string[];
  /** The columns of x that are read, in the order that the basis first asks for them. */
  readonly sources: SourceColumn[] = [];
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
  readonly shape: FactorShape;
  /** If the working columns are the sources in order, after any column of ones: where the first source is among them. */
  readonly columnOfSource: number | null;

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
    const bound = bindTerms(specification, predictors, this.outputNames);
    const m = bound.terms.length;
    if (m === 0) throw new RangeError("the model has no terms, because x has no columns");

    const { metric } = specification;
    const stacks = basis.kind === "vector" || layout.weighting === "blocks";
    const coupling = (this.coupling = stacks
      ? stacked(q)
      : metric
        ? underMetric(metric)
        : separate(q));
    // A scalar basis that is stacked has coefficients of its own for each output.
    const copies = stacks && basis.kind === "scalar" ? q : 1;
    const groups = copies > 1 ? tabulate(q, () => bound.groups[0]) : bound.groups;
    this.terms = bound.terms;
    this.unknowns = m * copies;
    this.responses = coupling.responses;
    this.shape = { unknowns: this.unknowns, responses: this.responses, members: coupling.members };
    checkTerms(this.unknowns, copies > 1 ? ` (${m} for each of ${q} coupled outputs)` : "");
    const sizes = `${count(m, "term")} and ${count(q, "output")}`;
    checkState((this.unknowns + coupling.members) * (this.unknowns + this.responses), sizes);
    // A tile has at least 16 rows, each with its own design and weight block.
    checkState(16 * q * (stacks ? q + (groups.length < q ? m : 0) : 1), sizes);

    const positions = new Map<unknown, number>();
    const sourceOf = ({ column, levels, open }: SourceColumn): number => {
      const key = levels ? JSON.stringify([column, open ? null : levels]) : column;
      if (!positions.has(key)) positions.set(key, this.sources.push({ column, levels, open }) - 1);
      return positions.get(key) as number;
    };
    for (const { callback } of bound.groups.flat().flatMap(({ inputs }) => inputs)) {
      if (!callback || this.callbacks.has(callback)) continue;
      this.callbacks.set(callback, { first: this.computed, reads: callback.reads.map(sourceOf) });
      this.computed += callback.width;
    }
    const featureOf = (input: Input): number => {
      const placed = input.callback && this.callbacks.get(input.callback);
      return placed ? placed.first + input.column : this.computed + sourceOf(input);
    };
    const equations: Equation[] = [];
    const positionsOfGroups: number[][] = [];
    let unknown = 0;
    for (const [g, group] of groups.entries()) {
      positionsOfGroups.push(tabulate(group.length, (k) => equations.length + k));
      for (const part of group) {
        const features = part.inputs.map(featureOf);
        const first = copies > 1 ? g : unknown;
        equations.push({ features, first, step: copies, column: this.columns, ...part });
        this.columns += part.size;
      }
      unknown += group[0].size;
    }
    [this.equations, this.groups] = [equations, positionsOfGroups];
    const inputs = equations.reduce((sum, { inputs }) => sum + inputs.length, 0);
    const same =
      groups.length === 1 &&
      equations[0].plain &&
      this.computed === 0 &&
      inputs === this.sources.length;
    this.columnOfSource = same ? this.columns - inputs : null;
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
  withDates(names: readonly string[]): Design {
    const known = this.layout.dates ?? [];
    const dates = [...new Set([...known, ...names])];
    return dates.length > known.length
      ? new Design(this.specification, { ...this.layout, dates })
      : this;
  }

  /** Of some numbers that belong to the unknowns, those of an output's terms. */
  ownOf(output: number, values: Float64Array): number[] {
    const { size, first, step } = this.equations[this.coupling.equationOf(output)];
    return tabulate(size, (k) => values[first + k * step]);
  }

  /** The same for each of several vectors, in a new panel. */
  ownOfEach(output: number, vectors: Float64Array): Panel {
    const { size } = this.equations[this.coupling.equationOf(output)];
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
    if (blocks && this.coupling.kind !== "stacked") {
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
