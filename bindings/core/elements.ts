// Sums of products of sparse rows. See assembly/sparse/elements.ts for the method.

import type { Band } from "./band.js";
import { gramUpdate, type Vector } from "./blas.js";
import { Panel } from "./panel.js";
import { allocate, integers, kernels, uploadIntegers } from "./workspace.js";

/** Consecutive values of a row, whose columns all move with one start. */
export interface Run {
  readonly first: number;
  readonly count: number;
  /** The address of each row's start, as 32-bit integers, and how many different ones there can be. */
  readonly starts: Vector;
  readonly places: number;
}

/** Where the products go. */
export interface Assembly {
  /** Whether products are exact. If not they are rounded, and summed in doubles for a few rows. */
  readonly exact: boolean;
  /** See `assembleElements`. */
  readonly slots: Vector;
  readonly totals: Band;
  /** Each row's part, as if that were its start. */
  readonly parts: Pick<Run, "starts" | "places">;
  /** The most rows in a tile, and in all. */
  readonly height: number;
  readonly rows: number;
}

const HEADER = 16;

/** Beyond this many bytes of elements, they are assembled before they are full. */
const POOL_BYTES = 2 ** 25;

/** The fields that change or are read here, by their place in the kernel's description. */
const END = 15;

/** The products of one run's values with another's, which may begin with the first. It lasts for one scope. */
export class Elements {
  private readonly at: number;
  private readonly size: number;
  private readonly stride: number;
  /** Once the pool is filled past this address, it may have no room for another tile. */
  private readonly limit: number;

  constructor(
    private readonly left: Run,
    private readonly right: Run,
    private readonly assembly: Assembly,
  ) {
    const { parts, exact, height, rows } = assembly;
    this.stride = 16 * Math.ceil(right.count / 2);
    const gap = exact ? left.count * this.stride : 0;
    this.size = HEADER + left.count * this.stride + gap;
    // An even multiple keeps the keys apart when both runs start alike.
    const rightMultiple = left.places + (left.places % 2);
    const partMultiple = right.places > 1 ? rightMultiple * right.places : left.places;
    const keys = partMultiple * parts.places;
    const open = Math.min(keys, rows, Math.ceil(POOL_BYTES / this.size));
    const slots = 2 ** Math.ceil(Math.log2(Math.min(keys, 4 * open)));
    const forTile = slots < keys ? height : Math.min(height, keys + Math.ceil(height / 64));
    const pool = allocate(((2 * open + forTile) * this.size) / 8);
    this.limit = pool + 2 * open * this.size;
    this.at = uploadIntegers([
      ...[left.first, right.first, left.count, right.count, this.stride, gap, this.size],
      ...[left.starts, right.starts, parts.starts],
      ...[allocate(Math.ceil(slots / 2)), slots - 1, rightMultiple, partMultiple, pool, pool],
    ]);
  }

  /**
   * Takes in a tile, given both by its columns and by its rows.
   *
   * @param found Room for a 32-bit integer for each row.
   */
  add(rows: number, columns: Panel, values: Panel, found: Vector): void {
    const { at, left, right, assembly } = this;
    const dense = left.places * right.places * assembly.parts.places === 1;
    if (dense && !assembly.exact && left.first === right.first) {
      // The dense kernel sums in blocks of its own, so one element can take the whole tile.
      const element = integers[at / 4 + END];
      integers[at / 4 + END] += this.size;
      const sums = new Panel(element + HEADER, left.count, right.count, this.stride);
      gramUpdate(rows, columns.slice(right.first, right.count), sums);
    } else {
      kernels.findElements(at, rows, found);
      const kernel = assembly.exact ? kernels.addToElementsDD : kernels.addToElements;
      kernel(at, rows, found, values.at, values.stride);
    }
    if (integers[at / 4 + END] > this.limit) this.assemble();
  }

  assemble(): void {
    kernels.assembleElements(this.at, this.assembly.slots, this.assembly.totals.at);
  }
}
