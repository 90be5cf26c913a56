import type { Frame } from "../model/frame.js";
import type { Sink } from "../tiles/whiten.js";

import { Panel } from "../wasm/panel.js";
import { type Fold, merge } from "./folds.js";
import { Triangle } from "./triangle.js";

/** The Gram kernel rounds the triangle once for each block of this many rows. */
const BLOCK_ROWS = 128;

/** The triangle of 2^level leaves, in the frame that was current when it was last touched. */
interface Subtotal {
  readonly triangle: Triangle;
  readonly frame: Frame;
  readonly level: number;
}

/**
 * Pairwise summation of triangles. Rows are folded into a *leaf* for a bounded number of blocks, and
 * full leaves are merged like the digits of a binary counter. A row thus meets O(log n) roundings,
 * and neither accuracy nor the decision on rank wears down as n grows.
 *
 * A cascade never changes. Its methods return another, so a failure leaves nothing to undo.
 */
export class Cascade {
  private constructor(
    readonly fold: Fold,
    readonly frame: Frame,
    private readonly leaf: Triangle,
    private readonly blocks: number,
    private readonly subtotals: readonly Subtotal[],
  ) {}

  static empty(fold: Fold, frame: Frame): Cascade {
    const { unknowns, responses, crossed } = frame.model;
    return new Cascade(fold, frame, new Triangle({ unknowns, responses, crossed }), 0, []);
  }

  /** The same rows, ready for more in a frame that suits them all. */
  moveTo(frame: Frame): Cascade {
    const leaf = convert(this.fold, this.leaf, this.frame, frame);
    return new Cascade(this.fold, frame, leaf, this.blocks, this.subtotals);
  }

  /** Takes in more rows until it is closed, which must be within the present scope. */
  open(): { readonly sink: Sink; close(): Cascade } {
    const { fold, frame } = this;
    const { shape } = this.leaf;
    // Wide triangles take more rows each, so that merging stays a small part of the work.
    const capacity = Math.max(32, shape.unknowns / 4);
    let leaf = this.leaf.upload();
    let { blocks } = this;
    // The counter of the leaves filled meanwhile stays in the workspace. Digit k is in use if bit k of `leaves` is set.
    const digits: Panel[] = [];
    let leaves = 0;
    return {
      sink: (rows, panel) => {
        fold.absorb(shape, rows, panel, leaf);
        blocks += Math.ceil(rows / BLOCK_ROWS);
        if (blocks < capacity) return;
        let level = 0;
        for (; (leaves >> level) & 1; level++) fold.add(shape, digits[level], leaf);
        [digits[level], leaf] = [
          leaf,
          digits[level]?.fill(0) ?? Panel.allocate(leaf.count, leaf.length),
        ];
        leaves++;
        blocks = 0;
      },
      close: () => {
        const subtotals = digits.reduceRight(
          (all, digit, level) =>
            (leaves >> level) & 1 ? this.carry(all, new Triangle(shape, digit.save()), level) : all,
          this.subtotals,
        );
        return new Cascade(fold, frame, new Triangle(shape, leaf.save()), blocks, subtotals);
      },
    };
  }

  /** These rows and those of a triangle in the same frame. */
  include(triangle: Triangle): Cascade {
    return new Cascade(
      this.fold,
      this.frame,
      this.leaf,
      this.blocks,
      this.carry(this.subtotals, triangle),
    );
  }

  /** The triangle of all the rows. */
  total(): Triangle {
    const triangles = this.subtotals.map(({ triangle, frame }) =>
      convert(this.fold, triangle, frame, this.frame),
    );
    if (this.blocks > 0 || triangles.length === 0) triangles.push(this.leaf);
    return triangles.reduceRight((sum, triangle) => merge(this.fold, triangle, sum));
  }

  private carry(subtotals: readonly Subtotal[], triangle: Triangle, level = 0): Subtotal[] {
    const last = subtotals.at(-1);
    const { fold, frame } = this;
    if (!last || last.level > level) return [...subtotals, { triangle, frame, level }];
    const sum = merge(fold, convert(fold, last.triangle, last.frame, frame), triangle);
    return this.carry(subtotals.slice(0, -1), sum, Math.max(level, last.level + 1));
  }
}

function convert(fold: Fold, triangle: Triangle, from: Frame, to: Frame): Triangle {
  const steps = from === to ? [] : from.changeTo(to);
  return steps.length > 0 ? fold.transform(triangle, steps) : triangle;
}
