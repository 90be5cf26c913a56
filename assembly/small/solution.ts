// The arithmetic on the factor of a small problem. Its loops are scalar, because for a few
// unknowns a call to a vector kernel costs more than the work.

import { Exact } from "../double-double/exact";
import { Operation } from "../operation";
import { Entry, Field, State, Vector } from "./state";

/** Norms within this factor of 1 leave room for their products, and for the low parts of those. */
const RANGE: f64 = 1e50;

/** How many times the rank tolerance a column must be from the others. */
export const RANK_MARGIN: f64 = 4;

export class Solution {
  @inline
  static inRange(norm: f64): bool {
    return norm > 1 / RANGE && norm < RANGE;
  }

  /**
   * Takes the columns' norms and factors the Gram matrix. Returns the residual sum of squares, by subtraction.
   * A row is eliminated before it is scaled, so that the next pivot does not wait for a root.
   */
  @inline
  static cholesky(m: usize): f64 {
    const stride = State.stride(m);
    const norms = State.vector(m, Vector.Norms);
    let row = State.r(m, 0);
    for (let k: usize = 0; k < m; k++) Entry.set(norms, k, sqrt(Entry.get(row + k * stride, k)));
    for (let k: usize = 0; k < m; k++, row += stride) {
      const pivot = Entry.get(row, k);
      const root = sqrt(pivot);
      Entry.set(row, k, root);
      for (let i = k + 1, below = row + stride; i <= m; i++, below += stride) {
        const multiplier = Entry.get(row, i) / pivot;
        for (let j = i; j <= m; j++) Entry.add(below, j, -multiplier * Entry.get(row, j));
        Entry.set(row, i, Entry.get(row, i) / root);
      }
    }
    return Entry.get(row, m);
  }

  /** Finds K = R⁻¹ and the solution. Returns the Frobenius norm of K for unit columns, or NaN after a breakdown. */
  static solve(m: usize): f64 {
    const stride = State.stride(m);
    const x = State.vector(m, Vector.X);
    const norms = State.vector(m, Vector.Norms);
    let squares: f64 = 0;
    let column = State.inverse(m, 0);
    for (let k: usize = 0, own = State.r(m, 0); k < m; k++, own += stride, column += stride) {
      const along = Entry.get(own, m);
      Entry.set(x, k, 0);
      Entry.set(x + stride, k, 0);
      for (let j = k + 1; j < m; j++) Entry.set(column, j, 0);
      for (let i = k, row = own; <isize>i >= 0; i--, row -= stride) {
        let sum: f64 = i == k ? 1 : 0;
        for (let j = i + 1; j <= k; j++) sum -= Entry.get(row, j) * Entry.get(column, j);
        const entry = sum / Entry.get(row, i);
        Entry.set(column, i, entry);
        Entry.add(x, i, entry * along);
        const scaled = entry * Entry.get(norms, i);
        squares += scaled * scaled;
      }
    }
    return sqrt(squares);
  }

  /** ‖(xᵢ‖aᵢ‖)‖ */
  static termSize(m: usize): f64 {
    let squares: f64 = 0;
    for (let k: usize = 0; k < m; k++) {
      const term =
        Entry.get(State.vector(m, Vector.X), k) * Entry.get(State.vector(m, Vector.Norms), k);
      squares += term * term;
    }
    return sqrt(squares);
  }

  /** The norm of what centring took from y. */
  @inline
  static centreNorm(m: usize): f64 {
    if (State.constant < 0) return 0;
    const centre = Entry.get(State.vector(m, Vector.Centres), m);
    return abs(centre) * Entry.get(State.vector(m, Vector.Norms), State.constant);
  }

  /**
   * Whether every column is in range, and so far from the others that `decideRank` would keep it in any
   * order. Its Σ|cᵢ|‖aᵢ‖ is bounded by taking every operation at its absolute value. This leaves the `Lengths`.
   */
  static hasFullRank(m: usize, tolerance: f64): bool {
    const lengths = State.vector(m, Vector.Lengths);
    const reach = State.vector(m, Vector.Spare);
    for (let i: usize = 0; i < m; i++) {
      const norm = Entry.get(State.vector(m, Vector.Norms), i);
      if (!Solution.inRange(norm)) return false;
      let most: f64 = 0;
      for (let k = i; k < m; k++) {
        const entry = abs(Entry.get(State.inverse(m, k), i));
        most = entry > most ? entry : most;
      }
      Entry.set(lengths, i, norm);
      Entry.set(reach, i, most);
    }
    for (let k: usize = 0; k < State.uncentring; k++) {
      const operation = State.operation(k);
      const source = Entry.get(reach, Operation.source(operation));
      Entry.add(reach, Operation.target(operation), abs(Operation.factor(operation)) * source);
      Solution.lengthen(lengths, operation);
    }
    let spread: f64 = 0;
    for (let i: usize = 0; i < m; i++) spread += Entry.get(reach, i) * Entry.get(lengths, i);
    for (let k = State.count; k < State.count + State.rounding; k++) {
      const operation = State.operation(k);
      const length = Operation.factor(operation) * Entry.get(lengths, Operation.source(operation));
      spread += Entry.get(reach, Operation.target(operation)) * length;
    }
    for (let k = State.uncentring; k < State.count; k++)
      Solution.lengthen(lengths, State.operation(k));
    return spread * RANK_MARGIN * tolerance < 1;
  }

  /** The most that an operation on coefficients does to the norms of their columns. */
  @inline
  static lengthen(lengths: usize, operation: usize): void {
    const target = Operation.target(operation);
    const source = Operation.source(operation);
    const factor = abs(Operation.factor(operation));
    if (target == source) Entry.set(lengths, target, Entry.get(lengths, target) / factor);
    else Entry.add(lengths, source, factor * Entry.get(lengths, target));
  }

  /**
   * Records the terms' coefficients and unscaled standard errors, by applying the operations to the
   * rows of [K x] in double-double.
   */
  static convert(m: usize, record: usize): void {
    const gap = State.stride(m);
    const zero = f64x2.splat(0);
    for (let i: usize = 0; i < m; i++) {
      const row = State.term(m, i);
      for (let k: usize = 0; k < m; k += 2) {
        const next = k + 1 < m ? Entry.get(State.inverse(m, k + 1), i) : 0;
        v128.store(row + k * 8, f64x2(Entry.get(State.inverse(m, k), i), next));
        v128.store(row + gap + k * 8, zero);
      }
      // The coefficient has a pair to itself.
      const centre = <i32>i == State.constant ? Entry.get(State.vector(m, Vector.Centres), m) : 0;
      const x = v128.load64_zero(State.vector(m, Vector.X) + i * 8);
      const sum = f64x2.add(x, f64x2(centre, 0));
      const low = v128.load64_zero(State.vector(m, Vector.XLow) + i * 8);
      const last = row + Solution.pairs(m);
      Exact.storeSum(sum, f64x2.add(low, Exact.sumError(x, f64x2(centre, 0), sum)), last, gap);
    }
    for (let k: usize = 0; k < State.count; k++) {
      const operation = State.operation(k);
      const target = State.term(m, Operation.target(operation));
      const source = State.term(m, Operation.source(operation));
      const kept = i64x2.splat(target == source ? 0 : -1);
      for (let at: usize = 0; at <= Solution.pairs(m); at += 16) {
        // prettier-ignore
        Exact.storeMadd(
          f64x2.splat(Operation.factor(operation)), f64x2.splat(Operation.low(operation)),
          v128.load(source + at), v128.load(source + gap + at),
          v128.and(kept, v128.load(target + at)), v128.and(kept, v128.load(target + gap + at)),
          target + at, gap,
        );
      }
    }
    for (let i: usize = 0; i < m; i++) {
      const row = State.term(m, i);
      let squares: f64 = 0;
      for (let k: usize = 0; k < m; k++) squares += Entry.get(row, k) * Entry.get(row, k);
      Entry.set(record, Field.End + i, load<f64>(row + Solution.pairs(m)));
      Entry.set(record, Field.End + m + i, sqrt(squares));
    }
  }

  /** The bytes of m doubles, in whole pairs. */
  @inline
  static pairs(m: usize): usize {
    return ((m + 1) & ~1) * 8;
  }

  /** The E that could make some recorded coefficient wrong by its whole size. NaN if a term is out of range. */
  static tolerance(m: usize, record: usize): f64 {
    let least = Infinity;
    for (let i: usize = 0; i < m; i++) {
      const deviation = Entry.get(record, Field.End + m + i);
      if (!(deviation > 1 / (RANGE * RANGE) && deviation < RANGE * RANGE)) return NaN;
      least = min(least, abs(Entry.get(record, Field.End + i)) / deviation);
    }
    return least;
  }

  /** The sum of squares of the fitted values Rx, apart from their part along the constant. */
  @inline
  static explained(m: usize): f64 {
    const x = State.vector(m, Vector.X);
    const fitted = State.vector(m, Vector.Spare);
    const constant = State.constant;
    let along: f64 = 0;
    for (let i: usize = 0; i < m; i++) {
      const row = State.r(m, i);
      let sum: f64 = 0;
      for (let k = i; k < m; k++)
        if (<i32>k != constant) sum += Entry.get(row, k) * Entry.get(x, k);
      Entry.set(fitted, i, sum);
      if (<i32>i <= constant) along += sum * Entry.get(row, constant);
    }
    const norm = constant < 0 ? 1 : Entry.get(State.vector(m, Vector.Norms), constant);
    along /= norm * norm;
    let squares: f64 = 0;
    for (let i: usize = 0; i < m; i++) {
      const part = <i32>i <= constant ? along * Entry.get(State.r(m, i), constant) : 0;
      squares += (Entry.get(fitted, i) - part) * (Entry.get(fitted, i) - part);
    }
    return squares;
  }
}
