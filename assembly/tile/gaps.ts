// The rows of a tile that do not count. They are mostly few, so they are listed, as ascending 32-bit integers.

/** Marks a row in the list that is left out for a missing value, and not for its weight. */
const MISSING: u32 = 1 << 16;

/**
 * Lists the rows of a panel that have no weight, or else a NaN. `weights` is one of its columns or all ones,
 * and a NaN there counts as weight.
 *
 * Returns  How many, or −1 if a weight is negative or a row with weight has an infinity.
 */
export function findGaps(
  rows: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  weights: usize,
  gaps: usize,
): i32 {
  const zero = f64x2.splat(0);
  let count = 0;
  for (let first: usize = 0; first < rows; first += 8, panel += 64, weights += 64) {
    // x − x is zero unless x is NaN or infinite.
    let a = f64x2.le(v128.load(weights), zero);
    let b = f64x2.le(v128.load(weights, 16), zero);
    let c = f64x2.le(v128.load(weights, 32), zero);
    let d = f64x2.le(v128.load(weights, 48), zero);
    for (let x = panel, end = panel + columns * stride; x < end; x += stride) {
      a = v128.or(a, excess(v128.load(x)));
      b = v128.or(b, excess(v128.load(x, 16)));
      c = v128.or(c, excess(v128.load(x, 32)));
      d = v128.or(d, excess(v128.load(x, 48)));
    }
    if (!v128.any_true(v128.or(v128.or(a, b), v128.or(c, d)))) continue;

    let suspects = marked(a) | (marked(b) << 2) | (marked(c) << 4) | (marked(d) << 6);
    for (; suspects != 0; suspects &= suspects - 1) {
      const i = <usize>ctz(suspects);
      if (first + i >= rows) break;
      const weight = load<f64>(weights + i * 8);
      if (weight < 0) return -1;
      for (let k: usize = 0; weight != 0 && k < columns; k++)
        if (abs(load<f64>(panel + k * stride + i * 8)) == Infinity) return -1;
      store<u32>(gaps + 4 * count++, (<u32>(first + i)) | (weight == 0 ? 0 : MISSING));
    }
  }
  return count;
}

function excess(x: v128): v128 {
  return f64x2.sub(x, x);
}

function marked(x: v128): i32 {
  return i64x2.bitmask(f64x2.ne(x, x));
}

/** Moves the other rows of every column up over those. */
export function closeGaps(
  rows: usize,
  count: usize,
  gaps: usize,
  columns: usize,
  panel: usize,
  stride: usize,
): void {
  for (let k: usize = 1; k <= count; k++, gaps += 4) {
    const first = <usize>load<u16>(gaps) + 1;
    const length = ((k < count ? <usize>load<u16>(gaps, 4) : rows) - first) * 8;
    const shift = k * 8;
    for (let run = panel + first * 8, j: usize = 0; j < columns && length > 0; j++, run += stride) {
      let from = run;
      for (const end = run + (length & ~31); from < end; from += 32) {
        const later = v128.load(from, 16);
        v128.store(from - shift, v128.load(from));
        v128.store(from - shift, later, 16);
      }
      for (; from < run + length; from += 8) store<f64>(from - shift, load<f64>(from));
    }
  }
}
