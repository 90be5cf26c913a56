import { addMultiples } from "./micro";

const BY = memory.data(64, 16);

/**
 * C = A·B, for panels A and C of one stride. It skips the blocks of B that are zero, as half of a triangle's are.
 *
 * Layout  b: `count` columns of `inner` entries.
 */
export function multiplyPanel(
  rows: usize,
  inner: usize,
  count: usize,
  a: usize,
  b: usize,
  bStride: usize,
  c: usize,
  stride: usize,
): void {
  const bytes = (rows + (rows & 1)) * 8;
  for (let j: usize = 0; j < count; j += 2, b += 2 * bStride, c += 2 * stride) {
    const pair = min<usize>(2, count - j);
    memory.fill(c, 0, (pair - 1) * stride + bytes);
    for (let i: usize = 0; i < inner; i += 4) {
      const width = min<usize>(4, inner - i);
      let any = f64x2.splat(0);
      for (let k: usize = 0, at = b + i * 8; k < width; k++, at += 8) {
        const entries = f64x2(load<f64>(at), pair > 1 ? load<f64>(at + bStride) : 0);
        v128.store(BY + k * 16, entries);
        any = v128.or(any, f64x2.ne(entries, f64x2.splat(0)));
      }
      if (v128.any_true(any)) addMultiples(width, pair, bytes, a + i * stride, c, stride, BY);
    }
  }
}
