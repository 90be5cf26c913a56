import { checkOptions } from "../core/checks.js";
import { count, list, show } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { Panel, TILE_ROWS } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { readTable } from "../data/forms.js";
import { asLevel } from "../data/levels.js";
import { NamedData } from "../data/named.js";
import { Table } from "../data/table.js";
import type { Column, DataFrame, Level } from "../data/types.js";
import type { Design } from "../design/design.js";
import { Fit } from "./result.js";

/** The rows of some data that have every output and some weight, in their order. */
export interface ModelFrame {
  /** A column for each output, as a formula writes it: the logarithms, for `log(y) ~ x`. */
  readonly observed: Float64Array[];
  /** The same, as `predict` gives it. */
  readonly fitted: Float64Array[];
  /** What a predictor holds. Strings and booleans are levels. */
  kindOf(name: string): "number" | "date" | "level";
  /** A predictor as numbers. Dates count in milliseconds. */
  numbers(name: string): Float64Array;
  /** A predictor as levels, with NaN for a missing one. */
  levels(name: string): Level[];
}

/**
 * Data in any form as a fit sees them, beside its own values. If the fit had no names for x or for y, the
 * data have those under `x` and `y`. They need not be the rows that were fitted.
 */
export function modelFrame(
  fit: Fit,
  data: DataFrame | { readonly x: unknown; readonly y: unknown },
  options?: { readonly weights?: Column | string },
): ModelFrame {
  const { design } = Fit.solutionOf(fit).preconditioner;
  const { weights } = checkOptions("modelFrame()'s options", options, ["weights"]);
  const named = new NamedData(data);
  const [allX, allY] = tablesOf(design, named);
  const outputs = tabulate(allY.cols, (col) => numbersOf(allY, col));
  const given = typeof weights === "string" ? named.column(weights) : weights;
  const weight = given === undefined ? null : readTable("weights", given, { cols: 1, names: null });
  for (const { name, rows } of weight ? [allY, weight] : [allY]) {
    if (rows !== allX.rows)
      throw new RangeError(`${name} must have ${count(allX.rows, "row")} like x, got ${rows}`);
  }
  const kept = keptRows(outputs, weight && numbersOf(weight, 0));
  const x = kept ? new Subset(allX, kept) : allX;
  const values = fit.predict(x);
  const names = allX.names ?? design.predictorNames;
  const columnOf = (name: string): number => {
    if (names.includes(name)) return names.indexOf(name);
    throw new RangeError(`the model's predictors are ${list(names)}, got ${show(name)}`);
  };
  return {
    observed: outputs.map((own) => (kept ? Float64Array.from(kept, (row) => own[row]) : own)),
    fitted: outputs.map((_, k) =>
      outputs.length === 1
        ? values
        : new Float64Array(x.rows).map((_, row) => values[row * outputs.length + k]),
    ),
    kindOf(name) {
      const col = columnOf(name);
      const kind = allX.names && named.kindOf(name);
      if (kind === "string" || kind === "boolean") return "level";
      return allX.holdsDates(col) ? "date" : "number";
    },
    numbers: (name) => numbersOf(x, columnOf(name)),
    levels(name) {
      const { codes, values } = x.keys(columnOf(name)).read(0, x.rows);
      const levels = values.map((value) => asLevel(value) as Level);
      return tabulate(x.rows, (row) => levels[codes[row]]);
    },
  };
}

/** The columns that `predict` reads, and the outputs. */
function tablesOf(design: Design, data: NamedData): [x: Table, y: Table] {
  const { frame } = design.specification;
  if (frame) {
    const { x, observed } = frame.read;
    return [data.table(x.reads.length > 0 ? x.reads : observed.reads), observed(data.source)];
  }
  const read = (name: string, shape: Design["predictors"]): Table =>
    readTable(name, shape.names ? data.source : data.column(name), shape);
  return [read("x", design.predictors), read("y", design.layout.outputs)];
}

function numbersOf(table: Table, col: number): Float64Array {
  const numbers = new Float64Array(table.rows);
  for (let start = 0; start < table.rows; start += TILE_ROWS) {
    scoped(() => {
      const n = Math.min(TILE_ROWS, table.rows - start);
      const staged = Panel.reserve(1, n);
      table.copyColumn(col, start, n, staged.at);
      numbers.set(staged.save(), start);
    });
  }
  return numbers;
}

/** Null if all are kept. The others may have levels that the fit never saw. */
function keptRows(outputs: Float64Array[], weights: Float64Array | null): Int32Array | null {
  const rows = new Int32Array(outputs[0].length);
  let kept = 0;
  for (let row = 0; row < rows.length; row++) {
    if ((!weights || weights[row] > 0) && outputs.every((own) => Number.isFinite(own[row])))
      rows[kept++] = row;
  }
  return kept < rows.length ? rows.subarray(0, kept) : null;
}

class Subset extends Table {
  override readonly names: readonly string[] | null;

  constructor(
    private readonly whole: Table,
    private readonly kept: Int32Array,
  ) {
    super(whole.name, kept.length, whole.cols);
    this.names = whole.names;
  }

  cell(row: number, col: number): unknown {
    return this.whole.cell(this.kept[row], col);
  }

  override label(row: number, col: number): string {
    return this.whole.label(this.kept[row], col);
  }
}
