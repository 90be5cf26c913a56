// Partitions the rows of a tile among the folds of a cross-validation. Folds and addresses are 32-bit integers here.

const GOLDEN_FRACTION: f64 = 0.6180339887498949;

/**
 * Writes the folds of n observations, from number `first` on. Each run of as many observations as
 * there are folds goes one to each, which suits sorted rows. It starts at a fold that the golden ratio
 * picks, so that no period in the rows keeps step with the folds.
 */
export function assignFolds(n: usize, first: f64, folds: i32, out: usize): void {
  let run = floor(first / <f64>folds);
  let place = <i32>(first - run * <f64>folds);
  for (const end = out + n * 4; out < end; run++, place = 0) {
    const turn = run * GOLDEN_FRACTION;
    const start = <i32>(<f64>folds * (turn - floor(turn)));
    for (; place < folds && out < end; place++, out += 4) {
      store<i32>(out, select(start + place, start + place - folds, start + place < folds));
    }
  }
}

/**
 * Copies rows of a panel, each to the next place in its fold's buffer, until it meets a full buffer.
 * Returns how many it copied.
 *
 * Layout  buffers: for each fold, the address of that place and of the buffer's end. The first moves on.
 */
export function partitionRows(
  rows: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  folds: usize,
  buffers: usize,
  bufferStride: usize,
): usize {
  for (let i: usize = 0; i < rows; i++) {
    const buffer = buffers + load<u32>(folds + i * 4) * 8;
    let to = load<usize>(buffer);
    if (to == load<usize>(buffer, 4)) return i;
    store<usize>(buffer, to + 8);
    let from = panel + i * 8;
    const end = from + columns * stride;
    do {
      store<u64>(to, load<u64>(from));
      to += bufferStride;
    } while ((from += stride) < end);
  }
  return rows;
}
