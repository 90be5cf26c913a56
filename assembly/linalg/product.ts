import { axpy } from "../vector";
import { addMultiples } from "./micro";

const BY = memory.data(64, 16);

/**
 * C += sign·A·B, for panels A and C. Columns of C go in pairs if the two have one stride. A column of A
 * is not read for those that have none of it, which skips half of a triangle.
 *
 * Layout  b: `count` columns of `inner` entries.
 */
export function addProduct(
  rows: usize,
  inner: usize,
  count: usize,
  a: usize,
  stride: usize,
  b: usize,
  bStride: usize,
  sign: f64,
  c: usize,
  cStride: usize,
): void {
  while (count > 0 && rows > 0) {
    const together: usize = count > 1 && stride == cStride ? 2 : 1;
    // A group ends when it is full, or at a column that is skipped.
    for (let i: usize = 0, width: usize = 0; i < inner; i++) {
      const entries = f64x2(load<f64>(b + i * 8), load<f64>(b + i * 8 + (together - 1) * bStride));
      v128.store(BY + width * 16, f64x2.mul(f64x2.splat(sign), entries));
      const used = v128.any_true(f64x2.ne(entries, f64x2.splat(0)));
      const group = a + (i - width) * stride;
      if (used && ++width < 4 && i + 1 < inner) continue;
      if (width == 4 || (width > 0 && together == 2))
        addMultiples(width, together, rows * 8, group, c, stride, BY);
      else
        for (let k: usize = 0; k < width; k++)
          axpy((rows + 3) & ~3, load<f64>(BY + k * 16), group + k * stride, c);
      width = 0;
    }
    count -= together;
    b += together * bStride;
    c += together * cStride;
  }
}
