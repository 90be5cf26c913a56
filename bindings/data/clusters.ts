// The labels of clusters, as codes that stay with their rows.

import { heap } from "../core/workspace.js";
import type { Batch } from "./batch.js";
import { Beside, type TableColumn } from "./beside.js";
import { Codebook, MAX_REMEMBERED } from "./codebook.js";
import type { CodedColumn } from "./coded.js";
import { noColumn, readTable } from "./forms.js";
import { codedKeys, without } from "./keys.js";
import { asLevel } from "./levels.js";
import type { NamedData } from "./named.js";
import type { Level } from "./types.js";

/** Gives each label of a column one code, in however many batches it comes. */
export class Labels {
  private readonly book = new Codebook(2 ** 20);
  /** In the order of their codes. */
  readonly levels: Level[] = [];

  constructor(known: readonly Level[] = []) {
    known.forEach((level) => this.codeOf(level));
  }

  private codeOf(level: Level): number {
    return this.book.get(level) || this.book.set(level, this.levels.push(level));
  }

  /** For each code of a batch's column, that of its label. A missing one is NaN, and what can be no label is infinite. */
  codesOf({ values }: CodedColumn): Float32Array {
    const codes = new Float32Array(values.length);
    for (let k = 0; k < codes.length; k++) {
      const level = asLevel(values[k]);
      if (level === undefined) codes[k] = Number.isNaN(values[k]) ? NaN : Infinity;
      else codes[k] = this.codeOf(level);
    }
    if (this.levels.length < MAX_REMEMBERED) return codes;
    throw new RangeError(`there must be fewer than ${MAX_REMEMBERED} clusters`);
  }
}

/** A column of codes for each clustering. Messages name the caller's own cells. */
export class Clusters extends Beside {
  private readonly readings: { coded: CodedColumn; codes: Float32Array | null }[];

  constructor(
    columns: readonly TableColumn[],
    /** Those of a stream. Otherwise a column's own codes serve, if each of its values is a label. */
    labels?: readonly Labels[],
  ) {
    super(
      columns[0].table,
      columns.map((column) => ({ ...column, name: "cluster" })),
    );
    this.readings = columns.map((column, k) => {
      const coded = codedKeys(column);
      const isPlain = (value: unknown, code: number): boolean =>
        code === 0 || typeof value === "string" || Number.isFinite(value);
      const serves = !labels && coded.values.length < MAX_REMEMBERED && coded.values.every(isPlain);
      return { coded, codes: serves ? null : (labels?.[k] ?? new Labels()).codesOf(coded) };
    });
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    const { coded, codes } = this.readings[col];
    if (codes) coded.translate(start, n, codes, heap, address >>> 3);
    else heap.set(coded.codes.subarray(start, start + n), address >>> 3);
  }

  override expectation(): string {
    return "a string, a finite number, a boolean or a date";
  }
}

/** Returns a function that gives the batches of a stream their clusters, which are these columns of x or of a formula's data. */
export function labelling(
  names: readonly string[],
  labels = names.map(() => new Labels()),
): (batch: Batch, x: unknown, data?: NamedData) => Batch {
  return (batch, x, data) => {
    if (names.length === 0) return batch;
    const table = data?.table(names) ?? readTable("x", x, { cols: names.length, names });
    if (!table.names) throw noColumn("x", names[0], []);
    const extras = new Clusters(
      names.map((_, col) => ({ table, col })),
      labels,
    );
    // Later batches are read by the names of the first one's predictors.
    const held = !data && batch.x.names?.includes(names[0]);
    return { ...batch, x: held ? without(batch.x, names, "cluster") : batch.x, extras };
  };
}
