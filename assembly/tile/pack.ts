import { Lanes } from "../lanes";

class Square {
  /** Transposes the 2×2 square at `from` into the one at `to`. */
  @inline
  static flip(from: usize, fromStride: usize, to: usize, toStride: usize): void {
    const upper = v128.load(from);
    const lower = v128.load(from + fromStride);
    v128.store(to, Lanes.firsts(upper, lower));
    v128.store(to + toStride, Lanes.seconds(upper, lower));
  }
}

/**
 * Copies a row-major matrix into column-major order.
 *
 * Layout  source: rows `sourceStride` apart. panel: columns `stride` apart. No overlap.
 */
export function transpose(
  rows: usize,
  columns: usize,
  source: usize,
  sourceStride: usize,
  panel: usize,
  stride: usize,
): void {
  // Eight rows at a time, so that each visit to a column fills one cache line.
  const twoRows = sourceStride * 2;
  const wholeRows = columns > 1 ? rows & ~7 : 0;
  for (let i: usize = 0; i < wholeRows; i += 8) {
    for (let next: usize = 0; next < columns; next += 2) {
      // An odd column out pairs with the one before it.
      const k = min(next, columns - 2);
      const from = source + i * sourceStride + k * 8;
      const to = panel + k * stride + i * 8;
      Square.flip(from, sourceStride, to, stride);
      Square.flip(from + twoRows, sourceStride, to + 16, stride);
      Square.flip(from + 2 * twoRows, sourceStride, to + 32, stride);
      Square.flip(from + 3 * twoRows, sourceStride, to + 48, stride);
    }
  }
  for (let k: usize = 0; k < columns; k++) {
    for (let i = wholeRows; i < rows; i++)
      store<f64>(panel + k * stride + i * 8, load<f64>(source + i * sourceStride + k * 8));
  }
}

/** Converts n floats to doubles. No overlap. */
export function widen(n: usize, floats: usize, doubles: usize): void {
  const end = floats + n * 4;
  for (; floats + 16 <= end; floats += 16, doubles += 32) {
    v128.store(doubles, f64x2.promote_low_f32x4(v128.load64_zero(floats)));
    v128.store(doubles, f64x2.promote_low_f32x4(v128.load64_zero(floats, 8)), 16);
  }
  for (; floats < end; floats += 4, doubles += 8) store<f64>(doubles, load<f32>(floats));
}

/** Whether a panel is free of NaN and infinities. */
export function allFinite(rows: usize, columns: usize, panel: usize, stride: usize): bool {
  // x − x has no bit set unless x is NaN or infinite.
  let bits = f64x2.splat(0);
  for (; columns > 0; columns--, panel += stride) {
    let x = panel;
    let left = rows;
    for (; left >= 4; left -= 4, x += 32) {
      const a = v128.load(x);
      const b = v128.load(x, 16);
      bits = v128.or(bits, v128.or(f64x2.sub(a, a), f64x2.sub(b, b)));
    }
    for (; left > 0; left--, x += 8) if (!isFinite(load<f64>(x))) return false;
  }
  return !v128.any_true(bits);
}

/** Whether every entry of x exceeds zero. */
export function allPositive(n: usize, x: usize): bool {
  let positive = i64x2.splat(-1);
  for (; n > 1; n -= 2, x += 16)
    positive = v128.and(positive, f64x2.gt(v128.load(x), f64x2.splat(0)));
  return i64x2.all_true(positive) && (n == 0 || load<f64>(x) > 0);
}
