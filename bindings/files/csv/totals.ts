// Finds rows of totals, by their label or by their arithmetic.

import type { PlacedRequest } from "../cells/columns.js";
import { tidy } from "../cells/tidy.js";
import { quote, TableError } from "../errors.js";
import type { Cells } from "../table.js";
import { arithmetic, isMean, isNear, LABEL, labelling, type Sum, wordsOf } from "./evidence.js";
import type { Row } from "./rows.js";
import type { DataRows } from "./sieve.js";

const TOTAL = /^\s*((grand |sub-?)?totals?|sum):?\s*$/i;
const STATISTIC =
  /^(average|avg|mean|median|min(imum)?|max(imum)?|count|sd|st\.?d\.? ?(ev|dev)?)[.:]?$/i;

/** The bits of evidence that make a row one of totals. */
const ENOUGH = 9;
/** The bits for a label that earlier totals had, and for standing last or elsewhere. */
const [KNOWN_LABEL, AT_END, AMID] = [9, 2, -1];

/** So many of the first rows show what data looks like. */
const SAMPLE = 32;
/** So many are held back, in case the first is the total of the rest. */
const HELD = 1000;
/** So many are searched at once, since a find in one column wastes the search of the others. */
const STRIDE = 256;
/** The most subtotals that a total of them, other than the grand total, can cover. */
const MAX_MARKS = 200;

const labelOf = (row: Row): string =>
  row[0].charCodeAt(0) > 34 ? row[0] : (row.map(tidy).find(Boolean) ?? "");

export const isLabelledTotal = (row: Row): boolean => TOTAL.test(labelOf(row));

export function totalsDoubt(place: string): TableError {
  return new TableError(`${place} looks like a row of totals`, [
    { options: { totals: "skip" }, when: "it is one" },
    { options: { totals: "keep" }, when: "it is data" },
  ]);
}

/** Some rows, and their values. */
export type Batch = readonly [DataRows, Cells];

/** A column's sum and count above the first row. */
const START: readonly number[] = [0, 0];

/** The running statistics of a column's data. */
class Column {
  sum = 0;
  terms = 0;
  /** The extremes leave out the first row, which may be a total. */
  least = Infinity;
  most = -Infinity;
  above = NaN;
  readonly sample: number[] = [];

  constructor(
    readonly position: number,
    readonly first: number,
  ) {}

  /** The first row from `start` on that is near the sum of all above it, or of those since a mark. */
  nextCandidate(values: Float64Array, start: number, end: number, [base, terms] = START): number {
    // A sum of n terms outgrows their rounding errors by √n.
    const closeness = Math.max(8, Math.sqrt(this.terms - terms));
    let { sum } = this;
    for (let i = start; i < end; i++) {
      const value = values[i];
      const gap = Math.min(Math.abs(value - sum), Math.abs(value - sum + base));
      if (closeness * gap <= Math.abs(value) && value !== 0) return i;
      if (value === value) sum += value;
    }
    return end;
  }

  add(values: ArrayLike<number>, start: number, end: number, opening: boolean): void {
    let { sum, terms, least, most } = this;
    for (let i = start; i < end; i++) {
      const value = values[i];
      if (value !== value) continue;
      sum += value;
      if (terms++ < SAMPLE) this.sample.push(value);
      if (opening && i === start) continue;
      if (value < least) least = value;
      if (value > most) most = value;
    }
    [this.sum, this.terms, this.least, this.most] = [sum, terms, least, most];
    if (end > start) this.above = values[end - 1];
  }

  /** A value beside the data since a mark. */
  since(value: number, [sum, terms] = START): Sum {
    const { position, first, least, most, above, sample } = this;
    return {
      position,
      above,
      sample,
      value,
      sum: this.sum - sum,
      terms: this.terms - terms,
      least: first < least ? first : least,
      most: first > most ? first : most,
    };
  }

  /** The first value beside all the others. */
  get rest(): Sum {
    return { ...this, value: this.first, sum: this.sum - this.first, terms: this.terms - 1 };
  }
}

/** Where a total stood: the rows of data above it, and each column's sum and count of them. */
interface Mark {
  readonly rows: number;
  readonly sums: readonly (readonly number[])[];
}

/**
 * Passes on the values of rows in order, and questions or leaves out those that sum others.
 * A row costs a few operations for each column, and its text is needed only if it comes close.
 */
export class Totals {
  /** Which requests are numbers, one for each column of the file. */
  private readonly numeric: readonly number[];
  private columns: Column[] = [];
  private readonly marks: Mark[] = [{ rows: 0, sums: [] }];
  private readonly sample: Row[] = [];
  /** What set the labels of earlier totals apart. */
  private readonly words = new Set<string>();
  private rows = 0;
  /** The rows of data above the latest total. */
  private totalled = -1;
  private opening = "";
  /** The latest batch waits, since it may hold the last row. */
  private waiting?: Batch;
  private held: Cells[] = [];

  /** @param refuse Throws the error of a row that has words for numbers and is no total. */
  constructor(
    private readonly requests: readonly PlacedRequest[],
    private readonly skip: boolean,
    private readonly refuse: (rows: DataRows) => void,
  ) {
    const positions = requests.map(({ kind, position }) =>
      kind === "number" || kind === "weight" ? position : NaN,
    );
    this.numeric = [...positions.keys()].filter((k) => positions.indexOf(positions[k]) === k);
  }

  take(batch: Batch): Cells[] {
    if (this.numeric.length === 0) return [batch[1]];
    this.catchUp();
    this.waiting = batch;
    return this.rows > HELD ? this.held.splice(0) : [];
  }

  /** Judges the batch that waits. */
  catchUp(last = false): void {
    const { waiting } = this;
    this.waiting = undefined;
    const cells = waiting && this.scan(waiting, last);
    if (cells?.[0].length) this.held.push(cells);
  }

  finish(): Cells[] {
    const whole = this.rows <= HELD;
    this.catchUp(true);
    if (!this.opensWithTotal()) return this.held;
    if (!whole)
      throw new TableError(
        `${this.opening} looks like the total of the rows below it. If it is, delete it or move it to the end.`,
        totalsDoubt("").remedies.slice(1),
      );
    if (!this.skip) throw totalsDoubt(this.opening);
    return this.held.map((cells, k) => (k > 0 ? cells : without(cells, new Set([0]))));
  }

  private scan([text, cells]: Batch, last: boolean): Cells {
    if (text.worded && isLabelledTotal(text.worded)) {
      this.mark();
      return without(cells, new Set([0]));
    }
    const values = this.numeric.map((k) => cells[k] as Float64Array);
    const { length } = values[0];
    if (this.rows === 0) {
      this.columns = this.numeric.map(
        (k, c) => new Column(this.requests[k].position, values[c][0]),
      );
      this.opening = text.place(0);
    }
    const add = (start: number, end: number): void => {
      this.columns.forEach((column, c) => column.add(values[c], start, end, this.rows === 0));
      if (this.rows < SAMPLE)
        this.sample.push(...text.rows.slice(start, Math.min(end, start + SAMPLE - this.rows)));
      this.rows += end - start;
    };

    const totals = new Set<number>();
    for (let start = 0; start < length;) {
      const { rows, sums } = this.marks[this.marks.length - 1];
      // Right after a total may come the total of several.
      const adjoining = rows === this.rows;
      const limit = Math.min(length, start + STRIDE);
      const i = this.columns.reduce(
        (end, column, c) => column.nextCandidate(values[c], start, end, sums[c]),
        adjoining ? start : limit,
      );
      add(start, i);
      start = i;
      if (i === limit) continue;
      const row = values.map((column) => column[i]);
      if (this.isAverage(row, text, i)) totals.add(i);
      else if (!this.isTotal(row, text, i, last && i === length - 1)) add(i, i + 1);
      else if (this.skip) totals.add(i);
      else throw totalsDoubt(text.place(i));
      start++;
    }
    if (totals.size > 0) return without(cells, totals);
    if (text.worded) this.refuse({ ...text, rows: [text.worded] });
    return cells;
  }

  private mark(): void {
    const { marks, columns, rows } = this;
    this.totalled = rows;
    marks.push({ rows, sums: columns.map(({ sum, terms }) => [sum, terms]) });
    if (marks.length > MAX_MARKS) marks.splice(1, 1);
  }

  /** Whether a row right after a total gives the means. Its label alone may be a level, so it raises a question. */
  private isAverage(values: readonly number[], text: DataRows, i: number): boolean {
    if (this.totalled !== this.rows) return false;
    const label = tidy(labelOf(text.worded ?? text.rows[i]));
    if (!STATISTIC.test(label) || this.sample.some((row) => tidy(labelOf(row)) === label))
      return false;
    const averages = ({ sums }: Mark): boolean =>
      this.columns.every(
        (column, c) => Number.isNaN(values[c]) || isMean(column.since(values[c], sums[c])),
      );
    if (this.marks.some(averages)) return true;
    throw new TableError(
      `${text.place(i)} follows a total, and ${quote(label)} looks like another summary. Delete it if it is one, or else the total.`,
    );
  }

  /** Marks the place if it is. */
  private isTotal(values: readonly number[], text: DataRows, i: number, last: boolean): boolean {
    const { marks, columns, sample, words } = this;
    const latest = marks[marks.length - 1];
    const starts = latest.rows === this.rows ? marks : new Set([latest, marks[0]]);
    for (const mark of starts) {
      const terms = this.rows - mark.rows;
      if (terms < (words.size > 0 ? 1 : 2)) continue;
      const sums = columns.map((column, c) => column.since(values[c], mark.sums[c]));
      if (!sums.some(isNear)) continue;
      // The more rows, the more chances of a coincidence. But only one row is the last.
      const prior = last ? AT_END : AMID - Math.log2(Math.max(1, terms / 3));
      const few = mark.rows === 0 && this.rows < SAMPLE;
      const most = words.size > 0 ? KNOWN_LABEL : LABEL.odd;
      if (!few && arithmetic(sums).bits + prior + most < ENOUGH) continue;

      const row = text.worded ?? text.rows[i];
      const { bits, first } = arithmetic(sums, few ? this.unused(row) : []);
      const own = wordsOf(row, first);
      const label = own.some((word) => words.has(word))
        ? KNOWN_LABEL
        : discounted(labelling(row, sample, first), terms);
      if (!(bits + prior + label >= ENOUGH)) continue;

      const common = [...sample, text.rows[i - 1] ?? []].flatMap((data) => wordsOf(data, first));
      if (words.size < MAX_MARKS)
        for (const word of own) if (!common.includes(word)) words.add(word);
      this.mark();
      return true;
    }
    return false;
  }

  /** While the sample holds all the rows, the columns that were not asked for can be summed too. */
  private unused(row: Row): Sum[] {
    const read = (cell = ""): number => (/\d/.test(cell) && Number.isFinite(+cell) ? +cell : NaN);
    // Among many columns, some add up by chance.
    return row.slice(0, 8).flatMap((cell, j) => {
      if (this.columns.some(({ position }) => position === j)) return [];
      const values = this.sample.map((data) => read(data[j]));
      const column = new Column(j, NaN);
      column.add(values, 0, values.length, false);
      return column.since(read(cell));
    });
  }

  private opensWithTotal(): boolean {
    if (this.rows < 3) return false;
    const { bits, first } = arithmetic(this.columns.map(({ rest }) => rest));
    const [row, ...data] = this.sample;
    // Totals come first less often than last.
    return bits + discounted(labelling(row, data, first), this.rows - 1) >= ENOUGH;
  }
}

/** Two rows add up to a third so often, as in any Fibonacci sequence, that it takes a label. */
function discounted(label: number, terms: number): number {
  if (terms > 2) return label;
  return terms === 2 && label > 0 ? label - 2.5 : -Infinity;
}

function without(cells: Cells, rows: ReadonlySet<number>): Cells {
  return cells.map((column) => column.filter((_, i) => !rows.has(i)));
}
