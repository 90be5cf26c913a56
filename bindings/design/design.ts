import { show } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import type { Batch } from "../data/batch.js";
import { Nearest, Selection, type SourceColumn } from "../data/selection.js";
import type { Shape } from "../data/table.js";
import type { Level } from "../data/types.js";
import type { FactorShape } from "../linalg/factor.js";
import type { Basis } from "./bases/basis.js";
import { bindTerms } from "./bases/bind.js";
import type { Callback, Input, Part } from "./bases/terms.js";
import { checkOutputs, checkSize } from "./checks.js";
import { type Coupling, separate, stacked, underMetric } from "./coupling.js";
import { Features, type Placement } from "./features.js";
import type { Frame } from "./formula/frame.js";
import type { Metric } from "./metric.js";
import type { Inputs, WorkingBasis } from "./preconditioning/working-basis.js";
import { nonzerosOf, patternOf, type Storage } from "./sparsity.js";

/** The options that decide what problem is solved, as opposed to how. */
export interface Specification {
  readonly basis: Basis;
  readonly metric: Metric | null;
  /** Null for calls that have no such option, and so refuse a missing value without advice. */
  readonly missing: "error" | "omit" | null;
  readonly penalised?: boolean;
  /** Whether a penalty determines the splines that the data do not, with the factor left sparse. */
  readonly smoothed?: boolean;
  /** Whether outputs under a metric must be stacked, though there is no penalty. */
  readonly stacked?: boolean;
  /** If x and y are made by a formula, how. */
  readonly frame?: Frame;
  /** The names of the columns of x that are absorbed factors. The basis is then `absorbing` them. */
  readonly absorb?: readonly string[];
}

/** What the first batch of data decides. */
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
  /** For each such column, the levels that were the reference for some rows of a stream, and no longer are. */
  readonly formerReferences?: readonly (readonly Level[] | null)[];
  /** How the factor is held, if that is settled. Otherwise it is whichever suits the terms. */
  readonly storage?: Storage;
}

export function layoutOf(
  { x, y, blocks }: Batch,
  { metric, penalised, stacked }: Specification,
): Layout {
  return {
    predictors: { cols: x.cols, names: x.names },
    outputs: { cols: y?.cols ?? 0, names: y?.names ?? null },
    plain: y?.plain ?? false,
    weighting: blocks || (metric && (penalised || stacked)) ? "blocks" : "rows",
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
 * A basis compiled against the columns: the shape of a problem, with none of its rows. It says
 * where the working columns of a tile lie, and fills them.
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
  readonly sources: readonly SourceColumn[];
  readonly callbacks: ReadonlyMap<Callback, Placement>;
  /** How many features the callbacks fill. */
  readonly computed: number;
  /** How many working columns the equations have between them. */
  readonly columns: number;
  readonly unknowns: number;
  readonly responses: number;
  readonly shape: FactorShape;
  /** Whether the terms are the sources themselves, in order, after any constant. */
  readonly identity: boolean;

  constructor(
    readonly specification: Specification,
    readonly layout: Layout,
  ) {
    checkOutputs(specification, layout);
    this.predictorNames = namesOf(layout.predictors, "x");
    this.outputNames = namesOf(layout.outputs, "y");
    const predictors = this.predictorNames.map((name, column) => ({
      name,
      column,
      seen: layout.levels?.[column] ?? undefined,
      formerReferences: layout.formerReferences?.[column] ?? undefined,
    }));
    const { terms, groups } = bindTerms(specification, predictors, this.outputNames);
    const coupling = (this.coupling = couplingOf(specification, layout));
    // A scalar basis that is stacked has coefficients of its own for each output.
    const copies =
      coupling.kind === "stacked" && specification.basis.kind === "scalar" ? this.outputs : 1;
    this.terms = terms;
    this.unknowns = terms.length * copies;
    this.responses = coupling.responses;
    const { unknowns, responses } = this;
    const { members } = coupling;
    const [[part]] = groups;
    const dense = { unknowns, responses, members };
    const pattern = coupling.kind === "stacked" ? null : patternOf(part, dense, layout.storage);
    // A spread would give each shape a hidden class of its own, and undo the optimisation of all that reads it.
    const makeFactor = part.sparsity?.makeFactor;
    this.shape = pattern ? { unknowns, responses, members, pattern, makeFactor } : dense;
    checkSize(this, groups.length * copies);

    const inputs = groups.flat().flatMap((part) => part.inputs);
    const features = new Features(inputs);
    const placed = place(groups, copies, features);
    this.equations = placed.equations;
    this.groups = placed.groups;
    this.columns = placed.columns;
    this.sources = features.sources;
    this.callbacks = features.callbacks;
    this.computed = features.computed;
    this.identity =
      this.groups.length === 1 &&
      groups[0][0].identity === true &&
      this.computed === 0 &&
      inputs.length === this.sources.length;
  }

  get outputs(): number {
    return this.layout.outputs.cols;
  }

  get storage(): Storage {
    return this.shape.pattern ? "sparse" : "dense";
  }

  /** How many working columns a pass computes for each row. */
  get nonzeros(): number {
    return this.shape.pattern ? nonzerosOf(this.equations[0]) : this.columns;
  }

  get features(): number {
    return this.computed + this.sources.length;
  }

  /** Whether it runs the caller's code, which can be neither kept nor sent. */
  get hasCallbacks(): boolean {
    const { curve } = this.equations[0];
    return curve ? !curve.expressions : this.computed > 0;
  }

  get inputs(): Input[] {
    return this.equations.flatMap(({ inputs }) => inputs);
  }

  /** Whether it reads just one column of x, and that as numbers. */
  get univariate(): boolean {
    return this.sources.length === 1 && !this.sources[0].levels;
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

  /**
   * A panel for a tile's working columns and then its outputs. Those of an identity design are made
   * where x and y lie, so the tile must have y right after x, and a spare column before it.
   */
  workingPanel(x: Panel): Panel {
    const width = this.columns + this.outputs;
    return this.identity
      ? x.slice(this.sources.length - this.columns, width)
      : Panel.allocate(width, x.length);
  }

  /** Writes the working columns of all equations, each row times its entry of `roots` if there are any. The whitened outputs follow them. */
  fill(
    bases: readonly WorkingBasis[],
    rows: number,
    inputs: readonly Inputs[],
    roots: number | null,
    out: Panel,
  ): void {
    this.equations.forEach(({ column, size }, e) =>
      bases[e].evaluate(
        rows,
        inputs[e],
        roots,
        out.slice(column, size),
        out.address(this.columns + e),
      ),
    );
  }

  /** Of some numbers that belong to the unknowns, those of an output's terms. */
  ownOf(output: number, values: Float64Array): number[] {
    const { size, first, step } = this.equations[this.coupling.equationOf(output)];
    return tabulate(size, (k) => values[first + k * step]);
  }

  /** The same for each of several vectors, in a new panel. */
  ownOfEach(output: number, vectors: Float64Array): Panel {
    const { size, first, step } = this.equations[this.coupling.equationOf(output)];
    const panel = Panel.allocate(vectors.length / this.unknowns || 0, size);
    for (let k = 0; k < panel.count; k++)
      for (let i = 0; i < size; i++) panel.set(k, i, vectors[k * this.unknowns + first + i * step]);
    return panel;
  }

  /** Refuses blocks that this design has no place for. */
  checkBlocks({ blocks }: Batch): void {
    if (blocks && this.specification.metric) {
      throw new TypeError(
        "give either metric or weightBlocks or covariances: a block takes the place of the metric",
      );
    }
    if (blocks && this.coupling.kind !== "stacked") {
      throw new TypeError(
        "weightBlocks and covariances couple the outputs, so they must come with the first batch too",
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

function couplingOf({ basis, metric }: Specification, { outputs, weighting }: Layout): Coupling {
  if (basis.kind === "vector" || weighting === "blocks") return stacked(outputs.cols);
  return metric ? underMetric(metric) : separate(outputs.cols);
}

/** Lays the parts out side by side. The unknowns of several copies of one part are interleaved. */
function place(
  parts: readonly (readonly Part[])[],
  copies: number,
  features: Features,
): Pick<Design, "equations" | "groups" | "columns"> {
  const equations: Equation[] = [];
  let [first, columns] = [0, 0];
  const groups = (copies > 1 ? tabulate(copies, () => parts[0]) : parts).map((group) => {
    const positions = group.map((part) => {
      const own = part.inputs.map((input) => features.of(input));
      equations.push({ features: own, first, step: copies, column: columns, ...part });
      columns += part.size;
      return equations.length - 1;
    });
    first += copies > 1 ? 1 : group[0].size;
    return positions;
  });
  return { equations, groups, columns };
}

export function namesOf({ cols, names }: Shape, letter: string): readonly string[] {
  return names ?? tabulate(cols, (k) => (cols === 1 ? letter : `${letter}${k + 1}`));
}
