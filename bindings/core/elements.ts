// Sums of products of sparse rows. See assembly/sparse/elements.ts for the method.

import type { Band } from "./band.js";
import { gramUpdate, type Vector } from "./blas.js";
import { sparseKernels } from "./generated/extensions.js";
import { Panel } from "./panel.js";
import { combineStarts, type Starts } from "./sparse-ops.js";
import { allocate, integers, uploadIntegers } from "./workspace.js";

/** Consecutive values of a row, whose columns all move with one start. */
export interface Run {
  readonly first: number;
  readonly count: number;
  /** Each row's start, and how many different ones there can be. */
  readonly starts: Starts;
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

/** There is room for at least so many retired elements, since assembly takes the open ones too. */
const RETIRED = 512;

/** Where the pool's end is, among the fields of the kernel's description. */
const END = 14;

/** The products of one run's values with another's, which may begin with the first. It lasts for one scope. */
export class Elements {
  private readonly at: number;
  private readonly size: number;
  private readonly stride: number;
  /** Once the pool is filled past this address, it may have no room for another tile. */
  private readonly limit: number;
  /** A row's key is the sum of its starts and its part, each times a multiple. */
  private readonly digits: { readonly starts: Starts; readonly multiple: number }[] = [];

  constructor(
    private readonly left: Run,
    private readonly right: Run,
    private readonly assembly: Assembly,
  ) {
    const { parts, exact, height, rows } = assembly;
    this.stride = 16 * Math.ceil(right.count / 2);
    const gap = exact ? left.count * this.stride : 0;
    this.size = HEADER + left.count * this.stride + gap;
    let keys = 1;
    for (const { starts, places } of [left, right, parts].filter(({ places }) => places > 1)) {
      this.digits.push({ starts, multiple: keys | 0 });
      // An even multiple keeps the slots apart when both runs start alike.
      keys *= places + (places % 2);
    }
    const most = Math.min(rows, Math.ceil(POOL_BYTES / this.size));
    const open = Math.min(keys, most);
    const slots = 2 ** Math.ceil(Math.log2(Math.min(keys, 4 * open)));
    const room = open + Math.min(RETIRED + open, Math.ceil(most / 64));
    const forTile = slots < keys ? height : Math.min(height, keys + Math.ceil(height / 64));
    const pool = allocate(((room + forTile) * this.size) / 8);
    this.limit = pool + room * this.size;
    this.at = uploadIntegers([
      ...[left.first, right.first, left.count, right.count, this.stride, gap, this.size],
      ...[left.starts, right.starts, parts.starts],
      ...[allocate(slots), slots - 1, Number(slots < keys), pool, pool],
    ]);
  }

  /**
   * Takes in a tile's values, from a panel of `TILE_ROWS` that is followed by five more columns of anything.
   *
   * @param found Room for a 32-bit integer for each row.
   */
  add(rows: number, values: Panel, found: Starts): void {
    const { at, left, right, assembly, digits } = this;
    if (digits.length === 0 && !assembly.exact && left.first === right.first) {
      // The dense kernel sums in blocks of its own, so one element can take the whole tile.
      const element = integers[at / 4 + END];
      integers[at / 4 + END] += this.size;
      const sums = new Panel(element + HEADER, left.count, right.count, this.stride);
      gramUpdate(rows, values.slice(right.first, right.count), sums);
    } else {
      let keys = (digits[0] ?? left).starts;
      for (const { starts, multiple } of digits.slice(1))
        combineStarts(rows, starts, multiple, keys, (keys = found));
      sparseKernels().findElements(at, rows, keys, found);
      (assembly.exact ? sparseKernels().addToElementsDD : sparseKernels().addToElements)(
        at,
        rows,
        found,
        values.at,
      );
    }
    if (integers[at / 4 + END] > this.limit) this.assemble();
  }

  assemble(): void {
    sparseKernels().assembleElements(this.at, this.assembly.slots, this.assembly.totals.at);
  }
}
