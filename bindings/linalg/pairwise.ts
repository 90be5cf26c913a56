import { Panel } from "../core/panel.js";
import type { ColumnOperation } from "./column-operations.js";
import type { DenseFactor } from "./dense-factor.js";
import type { Factor } from "./factor.js";

/** Takes rows of an unweighted problem, its unknowns' columns and then its responses, and may destroy them. */
export type Sink = (rows: number, panel: Panel) => void;

/** A choice of the columns that are factored, which can say how to turn them into those of another. */
interface Changeable<P> {
  changeTo(next: P): ColumnOperation[];
}

/** The Gram kernel rounds the factor once for each block of this many rows. */
const BLOCK_ROWS = 128;

/** The factor of 2^level leaves, under the preconditioner that was current when it was last touched. */
interface Subtotal<P> {
  readonly factor: Factor;
  readonly preconditioner: P;
  readonly level: number;
}

/**
 * Pairwise summation of factors. Rows update a *leaf* for a bounded number of blocks, and full leaves
 * are merged like the digits of a binary counter. A row thus meets O(log n) roundings, and neither
 * accuracy nor the decision on rank wears down as n grows.
 *
 * It never changes. Its methods return another, so a failure leaves nothing to undo.
 */
export class PairwiseReduction<P extends Changeable<P>> {
  /** @param leaf At first a factor of no rows. */
  constructor(
    readonly leaf: Factor,
    readonly preconditioner: P,
    private readonly blocks = 0,
    private readonly subtotals: readonly Subtotal<P>[] = [],
  ) {}

  /** The same rows, ready for more under a preconditioner that suits them all. */
  moveTo(next: P): PairwiseReduction<P> {
    const leaf = convert(this.leaf, this.preconditioner, next);
    return new PairwiseReduction(leaf, next, this.blocks, this.subtotals);
  }

  /** Takes more rows into a dense factor until it is closed, which must be within the present scope. */
  open(): { readonly sink: Sink; close(): PairwiseReduction<P> } {
    const kind = this.leaf as DenseFactor;
    // Wide factors take more rows each, so that merging stays a small part of the work.
    const capacity = Math.max(32, kind.shape.unknowns / 4);
    let { blocks } = this;
    let leaf = blocks > 0 ? kind.upload() : Panel.allocate(kind.height, kind.width);
    // The counter of the leaves filled meanwhile stays in the workspace. Digit k is in use if bit k of `leaves` is set.
    const digits: Panel[] = [];
    let leaves = 0;
    return {
      sink: (rows, panel) => {
        kind.update(rows, panel, leaf);
        blocks += Math.ceil(rows / BLOCK_ROWS);
        if (blocks < capacity) return;
        let level = 0;
        for (; (leaves >> level) & 1; level++) kind.add(digits[level], leaf);
        const empty = digits[level]?.fill(0) ?? Panel.allocate(leaf.count, leaf.length);
        [digits[level], leaf] = [leaf, empty];
        leaves++;
        blocks = 0;
      },
      close: () => {
        const subtotals = digits.reduceRight(
          (all, digit, level) =>
            (leaves >> level) & 1 ? this.carry(all, kind.like(digit.save()), level) : all,
          this.subtotals,
        );
        const last = kind.like(leaf.save());
        return new PairwiseReduction(last, this.preconditioner, blocks, subtotals);
      },
    };
  }

  /** These rows and those of a factor under the same preconditioner. */
  include(factor: Factor): PairwiseReduction<P> {
    const subtotals = this.carry(this.subtotals, factor);
    return new PairwiseReduction(this.leaf, this.preconditioner, this.blocks, subtotals);
  }

  /** The factor of all the rows. */
  total(): Factor {
    const factors = this.subtotals.map((own) =>
      convert(own.factor, own.preconditioner, this.preconditioner),
    );
    if (this.blocks > 0 || factors.length === 0) factors.push(this.leaf);
    return factors.reduceRight((sum, factor) => factor.merge(sum));
  }

  private carry(subtotals: readonly Subtotal<P>[], factor: Factor, level = 0): Subtotal<P>[] {
    const last = subtotals.at(-1);
    const { preconditioner } = this;
    if (!last || last.level > level) return [...subtotals, { factor, preconditioner, level }];
    const sum = convert(last.factor, last.preconditioner, preconditioner).merge(factor);
    return this.carry(subtotals.slice(0, -1), sum, Math.max(level, last.level + 1));
  }
}

function convert<P extends Changeable<P>>(factor: Factor, from: P, to: P): Factor {
  const operations = from === to ? [] : from.changeTo(to);
  return operations.length > 0 ? factor.transform(operations) : factor;
}

/** For each of two or more parts, all the others merged: those before it with those after it. */
export function allButEach<T>(parts: readonly T[], merge: (first: T, second: T) => T): T[] {
  const running = (list: readonly T[]): T[] => {
    let sum: T | undefined;
    return list.map((part) => (sum = sum ? merge(sum, part) : part));
  };
  const upTo = running(parts.slice(0, -1));
  const from = running(parts.slice(1).reverse()).reverse();
  return parts.map((_, k) => [upTo[k - 1], from[k]].filter(Boolean).reduce((a, b) => merge(a, b)));
}
