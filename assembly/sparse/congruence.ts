// Changes of basis on both sides of a `Band`, in double-double. Entries that it does not store are
// taken for zero. The bases that call for these changes keep them so.

import { Exact } from "../double-double/exact";
import { addMultipleDD } from "../double-double/vector";
import { Operation } from "../operation";
import { Band } from "./band";

/** to += (a + aLow)·from, or to ← (a + aLow)·to if they are the same. */
function applyToEntry(a: f64, aLow: f64, from: usize, to: usize, gap: usize): void {
  if (from == 0 || to == 0 || load<f64>(from) == 0) return;
  const high = v128.load64_zero(from);
  const low = v128.load64_zero(from + gap);
  const sum = from == to ? f64x2.splat(0) : v128.load64_zero(to);
  const sumLow = from == to ? f64x2.splat(0) : v128.load64_zero(to + gap);
  const factor = f64x2.splat(a);
  const product = f64x2.mul(factor, high);
  // Most factors are ±1, which spares the error of the product.
  const rest =
    abs(a) == 1 && aLow == 0
      ? f64x2.mul(factor, low)
      : Exact.productLow(factor, f64x2.splat(aLow), high, low, product);
  const next = f64x2.add(sum, product);
  const error = f64x2.add(Exact.sumError(sum, product, next), f64x2.add(sumLow, rest));
  const total = f64x2.add(next, error);
  v128.store64_lane(to, total, 0);
  v128.store64_lane(to + gap, Exact.sumError(next, error, total), 0);
}

/**
 * Applies elementary operations to the rows and columns.
 *
 * Cost  A multiply-add for each stored entry of the shorter of an operation's two columns.
 */
export function transformBand(count: usize, operations: usize, matrix: usize): void {
  for (; count > 0; count--, operations += Operation.BYTES)
    applyOperation(changetype<Band>(matrix), operations);
}

function applyOperation(g: Band, operation: usize): void {
  const target = g.position(Operation.target(operation));
  const source = g.position(Operation.source(operation));
  const a = Operation.factor(operation);
  const aLow = Operation.low(operation);
  const shorter = target < g.banded ? target : source;
  const first = shorter < g.banded && shorter >= g.band ? shorter + 1 - g.band : 0;

  // The diagonal entry takes the source's share once before the column changes, and once after.
  const diagonal = g.entry(target, target);
  applyToEntry(a, aLow, g.entry(source, target), diagonal, g.gap);
  for (let j = first; j < g.width; j = g.next(shorter, j)) {
    if (j != target) applyToEntry(a, aLow, g.entry(source, j), g.entry(target, j), g.gap);
  }
  applyToEntry(a, aLow, g.entry(source, target), diagonal, g.gap);
}

/**
 * Adds MᵀGM to another band.
 *
 * Layout    Row i of M is the operations from number starts[i] to starts[i + 1], each a target column of the
 *           other band and a factor. The rows are in G's order, and their starts are 32-bit integers.
 */
export function recombineBand(matrix: usize, starts: usize, operations: usize, out: usize): void {
  const g = changetype<Band>(matrix);
  for (let i: usize = 0; i < g.width; i++)
    recombineRow(g, i, starts, operations, changetype<Band>(out));
}

function recombineRow(g: Band, i: usize, starts: usize, operations: usize, out: Band): void {
  const first = operations + <usize>load<u32>(starts + i * 4) * Operation.BYTES;
  const end = operations + <usize>load<u32>(starts + i * 4, 4) * Operation.BYTES;
  for (let j = i; j < g.width && first < end; j = g.next(i, j)) {
    const from = g.entry(i, j);
    if (from == 0 || load<f64>(from) == 0) continue;
    const otherEnd = operations + <usize>load<u32>(starts + j * 4, 4) * Operation.BYTES;
    for (let left = first; left < end; left += Operation.BYTES) {
      let right = i == j ? left : operations + <usize>load<u32>(starts + j * 4) * Operation.BYTES;
      for (; right < otherEnd; right += Operation.BYTES) {
        const a = out.position(Operation.target(left));
        const b = out.position(Operation.target(right));
        const to = out.entry(a, b);
        // An entry and its mirror image may both land on the diagonal.
        const factor =
          Operation.factor(left) * Operation.factor(right) * (a == b && i != j ? 2 : 1);
        if (to != 0) addMultipleDD(1, factor, 0, from, g.gap, to, out.gap);
      }
    }
  }
}
