import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";

/**
 * out = scale·x − offset. With a power of two as scale there is one rounding, and it is relative to
 * the shifted value, however large the offset. out may be x.
 */
export function shift(rows: usize, x: usize, scale: f64, offset: f64, out: usize): void {
  const scales = f64x2.splat(scale);
  const offsets = f64x2.splat(-offset);
  for (const end = x + rows * 8; x < end; x += 32, out += 32) {
    v128.store(out, Lanes.madd(v128.load(x), scales, offsets));
    v128.store(out, Lanes.madd(v128.load(x, 16), scales, offsets), 16);
  }
}

/** The same, with each row then multiplied by its entry of `roots`. */
export function shiftWeighted(
  rows: usize,
  x: usize,
  scale: f64,
  offset: f64,
  roots: usize,
  out: usize,
): void {
  const scales = f64x2.splat(scale);
  const offsets = f64x2.splat(-offset);
  for (const end = x + rows * 8; x < end; x += 32, roots += 32, out += 32) {
    const first = Lanes.madd(v128.load(x), scales, offsets);
    const second = Lanes.madd(v128.load(x, 16), scales, offsets);
    v128.store(out, f64x2.mul(first, v128.load(roots)));
    v128.store(out, f64x2.mul(second, v128.load(roots, 16)), 16);
  }
}

/** out = scale·x − offset as a double-double vector, without error. */
export function shiftDD(
  rows: usize,
  x: usize,
  scale: f64,
  offset: f64,
  out: usize,
  gap: usize,
): void {
  const scales = f64x2.splat(scale);
  const negated = f64x2.splat(-offset);
  for (let at: usize = 0; at < rows * 8; at += 16) {
    Exact.storeSum(f64x2.mul(v128.load(x + at), scales), negated, out + at, gap);
  }
}
