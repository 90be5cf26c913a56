// Two passes that find r = y − Fx beyond double precision, write FᵀWr at `gradient` and return rᵀWr.
// An odd number of rows must be followed by one of zeros.

import { UPDATE_ERROR } from "../../bindings/core/error-model";
import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";
import { Entry, Rows, State, Vector } from "./state";

/** 2⁻²⁶ */
const HALF: f64 = 1.0 / 67108864;

class Grid {
  /** A power of two above x, by at most a factor of 2. */
  @inline
  static above(x: f64): f64 {
    return 2 * reinterpret<f64>(reinterpret<u64>(x) & ((<u64>0x7ff) << 52));
  }

  /** What `round` needs for a grid whose spacing is this power of two. */
  @inline
  static of(spacing: f64): v128 {
    return f64x2.splat(spacing * (1.5 / f64.EPSILON));
  }

  @inline
  static round(a: v128, grid: v128): v128 {
    return f64x2.sub(f64x2.add(a, grid), grid);
  }
}

/** What `NOISE` is to `residualsDD`, for `residualsSplit`: the rounding of tails that are 2⁻²⁶ of a norm in each row. */
export function splitNoise(n: usize, m: usize): f64 {
  return UPDATE_ERROR * HALF * (sqrt(<f64>n) + <f64>m);
}

/**
 * About 21 digits at a fraction of the cost, without weights and for an x in plain doubles. Each operand is
 * split into a tail and a head, on a grid so coarse for its norm that products of heads add up without
 * rounding (Ozaki). Only the small products with a tail are rounded.
 *
 * Requires  `size` is at least ‖y‖ + Σ|xₖ|‖aₖ‖, and `residual` at least ‖r‖.
 */
export function residualsSplit(n: usize, m: usize, size: f64, residual: f64, gradient: usize): f64 {
  const bytes = n * 8;
  const gap = State.gap;
  const constant = State.constant;
  const lows = State.lows;
  const r = State.rows(Rows.Residual);
  const rLow = State.rows(Rows.ResidualLow);
  const norms = State.vector(m, Vector.Norms);
  const zero = f64x2.splat(0);
  const bound = Grid.above(size);

  const yGrid = Grid.of(bound * HALF);
  const level = f64x2.splat(constant < 0 ? 0 : Entry.get(State.vector(m, Vector.X), constant));
  const levelHead = Grid.round(level, yGrid);
  const levelTail = f64x2.sub(level, levelHead);
  for (let y = State.column(m), at: usize = 0; at < bytes; at += 16, y += 16) {
    const head = Grid.round(v128.load(y), yGrid);
    const tail = f64x2.add(f64x2.sub(v128.load(y), head), lows ? v128.load(y + gap) : zero);
    v128.store(r + at, f64x2.sub(head, levelHead));
    v128.store(rLow + at, f64x2.sub(tail, levelTail));
  }
  Entry.set(r, n, 0);
  Entry.set(rLow, n, 0);

  for (let k: usize = 0; k < m; k++) {
    if (<i32>k == constant) continue;
    const norm = Grid.above(Entry.get(norms, k));
    const grid = Grid.of(norm * HALF);
    const x = f64x2.splat(-Entry.get(State.vector(m, Vector.X), k));
    const xHead = Grid.round(x, Grid.of((bound / norm) * HALF));
    const xTail = f64x2.sub(x, xHead);
    for (let a = State.column(k), at: usize = 0; at < bytes; at += 16, a += 16) {
      const head = Grid.round(v128.load(a), grid);
      let tail = f64x2.sub(v128.load(a), head);
      if (lows) tail = f64x2.add(tail, v128.load(a + gap));
      v128.store(r + at, Lanes.madd(head, xHead, v128.load(r + at)));
      v128.store(rLow + at, Lanes.madd(tail, x, Lanes.madd(head, xTail, v128.load(rLow + at))));
    }
  }

  const rGrid = Grid.of(Grid.above(residual) * HALF);
  const heads = State.rows(Rows.Head);
  const tails = State.rows(Rows.Tail);
  // prettier-ignore
  let squares = zero, squaresLow = zero, total = zero, totalLow = zero;
  for (let at: usize = 0; at < bytes; at += 16) {
    const whole = f64x2.add(v128.load(r + at), v128.load(rLow + at));
    const head = Grid.round(whole, rGrid);
    const tail = f64x2.add(f64x2.sub(v128.load(r + at), head), v128.load(rLow + at));
    v128.store(r + at, whole);
    v128.store(heads + at, head);
    v128.store(tails + at, tail);
    total = f64x2.add(total, head);
    totalLow = f64x2.add(totalLow, tail);
    squares = Lanes.madd(head, head, squares);
    squaresLow = Lanes.madd(tail, f64x2.add(head, whole), squaresLow);
  }
  if (constant >= 0) Entry.set(gradient, constant, Lanes.sum(total) + Lanes.sum(totalLow));

  for (let k: usize = 0; k < m; k++) {
    if (<i32>k == constant) continue;
    const grid = Grid.of(Grid.above(Entry.get(norms, k)) * HALF);
    // prettier-ignore
    let sums = zero, ofHeads = zero, ofTails = zero;
    for (let a = State.column(k), at: usize = 0; at < bytes; at += 16, a += 16) {
      const head = Grid.round(v128.load(a), grid);
      let tail = f64x2.sub(v128.load(a), head);
      if (lows) tail = f64x2.add(tail, v128.load(a + gap));
      sums = Lanes.madd(head, v128.load(heads + at), sums);
      ofHeads = Lanes.madd(head, v128.load(tails + at), ofHeads);
      ofTails = Lanes.madd(tail, v128.load(r + at), ofTails);
    }
    Entry.set(gradient, k, Lanes.sum(sums) + Lanes.sum(f64x2.add(ofHeads, ofTails)));
  }
  return Lanes.sum(squares) + Lanes.sum(squaresLow);
}

class Split {
  /** The low part of (a + aLow)(b + bLow), like `Exact.productLow`, for a b that is already split. */
  @inline
  static productLow(
    a: v128,
    aLow: v128,
    b: v128,
    bLow: v128,
    head: v128,
    tail: v128,
    product: v128,
  ): v128 {
    // The products of halves are exact, so it does not matter how a multiply-add rounds.
    const aHead = Exact.head(a);
    const aTail = f64x2.sub(a, aHead);
    let error = f64x2.sub(f64x2.mul(aHead, head), product);
    error = Lanes.madd(aTail, tail, Lanes.madd(aTail, head, Lanes.madd(aHead, tail, error)));
    return Lanes.madd(a, bLow, Lanes.madd(aLow, b, error));
  }
}

/** All 32 digits. `weights` is 0 if there are none. */
export function residualsDD(n: usize, m: usize, weights: usize, gradient: usize): f64 {
  const bytes = n * 8;
  const gap = State.gap;
  const hasLows = State.lows;
  const r = State.rows(Rows.Residual);
  const rLow = State.rows(Rows.ResidualLow);
  const heads = State.rows(Rows.Head);
  const tails = State.rows(Rows.Tail);
  const zero = f64x2.splat(0);

  for (let k: usize = 0; k < m; k++) {
    const x = f64x2.splat(-Entry.get(State.vector(m, Vector.X), k));
    const xLow = f64x2.splat(-Entry.get(State.vector(m, Vector.XLow), k));
    const head = Exact.head(x);
    const tail = f64x2.sub(x, head);
    const column = State.column(k);
    const from = k == 0 ? State.column(m) : r;
    const ones = <i32>k == State.constant;
    for (let at: usize = 0; at < bytes; at += 16) {
      const a = v128.load(column + at);
      const product = f64x2.mul(a, x);
      const low = ones
        ? f64x2.mul(a, xLow)
        : Split.productLow(
            a,
            hasLows ? v128.load(column + gap + at) : zero,
            x,
            xLow,
            head,
            tail,
            product,
          );
      const before = v128.load(from + at);
      const sum = f64x2.add(before, product);
      const lows = f64x2.add(k > 0 || hasLows ? v128.load(from + gap + at) : zero, low);
      v128.store(r + at, sum);
      v128.store(rLow + at, f64x2.add(lows, Exact.sumError(before, product, sum)));
    }
  }

  let squares = zero;
  let squaresLow = zero;
  for (let at: usize = 0; at < bytes; at += 16) {
    const residual = f64x2.add(v128.load(r + at), v128.load(rLow + at));
    let high = residual;
    let low = Exact.sumError(v128.load(r + at), v128.load(rLow + at), residual);
    if (weights) {
      const weight = Lanes.loadWithin(weights, at, bytes);
      high = f64x2.mul(weight, residual);
      low = Lanes.madd(weight, low, Exact.productError(weight, residual, high));
    }
    const head = Exact.head(high);
    v128.store(r + at, high);
    v128.store(rLow + at, low);
    v128.store(heads + at, head);
    v128.store(tails + at, f64x2.sub(high, head));
    const square = f64x2.mul(high, residual);
    const sum = f64x2.add(squares, square);
    squaresLow = f64x2.add(squaresLow, Exact.sumError(squares, square, sum));
    squares = sum;
  }

  for (let k: usize = 0; k < m; k++) {
    const column = State.column(k);
    const ones = <i32>k == State.constant;
    let sums = zero;
    let lows = zero;
    for (let at: usize = 0; at < bytes; at += 16) {
      let product = v128.load(r + at);
      let low = v128.load(rLow + at);
      if (!ones) {
        const a = v128.load(column + at);
        const b = product;
        product = f64x2.mul(a, b);
        // prettier-ignore
        low = Split.productLow(
          a, hasLows ? v128.load(column + gap + at) : zero, b, low, v128.load(heads + at), v128.load(tails + at), product,
        );
      }
      const next = f64x2.add(sums, product);
      lows = f64x2.add(lows, f64x2.add(low, Exact.sumError(sums, product, next)));
      sums = next;
    }
    // Where the lanes cancel, their sum is exact.
    Entry.set(gradient, k, Lanes.sum(sums) + Lanes.sum(lows));
  }
  return Lanes.sum(squares) + Lanes.sum(squaresLow);
}
