import { dot, type Vector } from "../../core/blas.js";
import { Panel } from "../../core/panel.js";
import { heap, integers } from "../../core/workspace.js";
import { applyAffineMap } from "../../design/preconditioning/affine-map.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import {
  addRow,
  fieldOf,
  ID,
  joinLists,
  PRIORITY,
  recordLength,
  RESPONSE,
  retainLowest,
  type RowList,
  SIDE,
  VALUES,
  WEIGHT,
} from "../../linalg/row-list.js";
import { SparseRows } from "../../linalg/sparse/rows.js";
import { isDense } from "../../linalg/sparse/stencil.js";
import type { Reader } from "./reader.js";

export interface Listing {
  readonly preconditioner: Preconditioner;
  /** The most rows to list. Those of the lowest priority are taken. */
  readonly capacity: number;
}

/** Rows of the working problem, in their own order. Each has for its id the number of rows that were read before it. */
export interface Listed extends RowList {
  readonly read: number;
}

/** Those of two runs of rows, however many they are. */
export function joinListed(first: Listed, second: Listed): Listed {
  const { width, records } = joinLists(first, second);
  for (let at = first.records.length; at < records.length; at += recordLength(width))
    records[at + ID] += first.read;
  return { width, records, read: first.read + second.read };
}

/** The slope of the check loss on one side of the fit. */
export const slopeOn = (side: number, τ: number): number => (side > 0 ? τ : τ - 1);

/** Returns a function that adds a listed row's w·ψ·a to a score, where ψ is the slope on its side. */
export function scoring(list: RowList, τ: number, score: Float64Array): (at: number) => void {
  const { records } = list;
  return (at) => addRow(list, at, records[at + WEIGHT] * slopeOn(records[at + SIDE], τ), score);
}

/**
 * A tile's working rows, not whitened, and a list of those among all the tiles that matter most.
 * It lasts for one scope.
 */
export class Shortlist {
  /** The working y, and the weights on the preconditioner's scale. */
  readonly y: Vector;
  readonly weights: Vector;
  /** The id of the tile's first row. */
  first = 0;
  /** A row is worth adding only if its priority is below this. */
  cutoff = Infinity;

  private rows = 0;
  private readonly a: SparseRows;
  private readonly width: number;
  private records: Float64Array;
  private end = 0;

  /** @param evicting Given the list, it returns what is to be done with a row that loses its place. */
  constructor(
    private readonly reader: Reader,
    private readonly listing: Listing,
    private readonly evicting?: (list: RowList) => (at: number) => void,
  ) {
    const { inputs, tile } = reader;
    const stencils = listing.preconditioner.equations[0].stencils(
      inputs[0],
      tile.height,
      "working",
    );
    this.a = new SparseRows(stencils, [], 2, tile.height);
    [this.y, this.weights] = [0, 1].map((k) => this.a.responses.address(k));
    this.width = this.a.all.count - 2;
    this.records = new Float64Array(Math.min(reader.rows, tile.height) * recordLength(this.width));
  }

  load(rows: number): void {
    const { tile } = this.reader;
    const { outputs, weightExponent } = this.listing.preconditioner;
    this.first += this.rows;
    this.rows = rows;
    this.a.evaluate(rows, null);
    applyAffineMap(outputs[0], rows, tile.y.at, null, this.y);
    const root = { exponent: weightExponent, scale: 2 ** -weightExponent, offset: 0 };
    applyAffineMap(root, rows, tile.weights.at, null, this.weights);
    applyAffineMap(root, rows, this.weights, null, this.weights);
    this.makeRoom(rows);
  }

  /** Returns a function that gives the address of Ax for the tile that is loaded. It allocates. */
  product(x: Float64Array): () => Vector {
    const add = this.a.product(x);
    const out = Panel.allocate(1, this.a.height);
    return () => (add(this.rows, out.fill(0).at), out.at);
  }

  /** sums += Aᵀv */
  addTransposed(v: Vector, sums: Float64Array): void {
    const { rows, a } = this;
    const [memory, words] = [heap, integers];
    a.stencils.forEach((stencil, s) => {
      const { offsets, columns } = stencil;
      const starts = stencil.starts >>> 2;
      offsets.forEach((offset, k) => {
        const values = a.values[s].address(k);
        if (isDense(stencil)) {
          if (columns[offset] >= 0) sums[columns[offset]] += dot(rows, values, v);
          return;
        }
        for (let i = 0; i < rows; i++) {
          const column = columns[words[starts + i] + offset];
          if (column >= 0) sums[column] += memory[(values >>> 3) + i] * memory[(v >>> 3) + i];
        }
      });
    });
  }

  /** Σ|aⱼ|·sizesⱼ for row i of the tile. */
  size(i: number, sizes: Float64Array): number {
    const { records, width } = this;
    this.write(i);
    let sum = 0;
    for (let k = this.end + VALUES, end = k + width; k < end; k++)
      sum += Math.abs(records[k]) * sizes[records[k + width]];
    return sum;
  }

  add(i: number, priority: number, side: number): void {
    const { records, end } = this;
    records[end + ID] = this.first + i;
    records[end + PRIORITY] = priority;
    records[end + SIDE] = side;
    records[end + WEIGHT] = heap[(this.weights >>> 3) + i];
    records[end + RESPONSE] = heap[(this.y >>> 3) + i];
    this.write(i);
    this.end += recordLength(this.width);
  }

  finish(): Listed {
    return { ...this.trim(), read: this.first + this.rows };
  }

  /** Writes the values and the columns of row i into the next free record. */
  private write(i: number): void {
    const { records, width } = this;
    const { stencils, all } = this.a;
    const [memory, step] = [heap, all.stride >>> 3];
    let from = (all.at >>> 3) + i;
    let to = this.end + VALUES;
    for (const { offsets, columns, starts } of stencils) {
      const start = integers[(starts >>> 2) + i];
      for (let k = 0; k < offsets.length; k++, from += step, to++) {
        const column = columns[start + offsets[k]];
        records[to] = column < 0 ? 0 : memory[from];
        records[to + width] = column < 0 ? 0 : column;
      }
    }
  }

  /** The list is cut back only when it has doubled, so that selection costs a constant for each row added. */
  private makeRoom(rows: number): void {
    const step = recordLength(this.width);
    if (this.end >= 2 * this.listing.capacity * step)
      this.cutoff = fieldOf(this.trim(), PRIORITY).reduce((most, own) => Math.max(most, own));
    if (this.end + rows * step <= this.records.length) return;
    const most = (2 * this.listing.capacity + this.a.height) * step;
    const larger = new Float64Array(Math.min(4 * this.records.length + rows * step, most));
    larger.set(this.records.subarray(0, this.end));
    this.records = larger;
  }

  private trim(): RowList {
    const all = { width: this.width, records: this.records.subarray(0, this.end) };
    const list = retainLowest(all, this.listing.capacity, this.evicting?.(all));
    this.end = list.records.length;
    return list;
  }
}
