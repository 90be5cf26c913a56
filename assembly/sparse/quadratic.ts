import { Exact } from "../double-double/exact";
import { Band } from "./band";

/** A form is summed again in double-double if its terms are this many times larger than it. */
const CANCELLING: f64 = 1024;

const SUM = memory.data(16, 16);

/**
 * out[i] = aᵢᵀZaᵢ for the sparse rows from `first` to `end`. The terms can cancel by the square of the condition number.
 *
 * Layout    entries: for each of a row's `count` values, three addresses: its column, the rows' starts, and
 *           the position in Z for each start, which is negative if the value belongs to no column.
 * Scratch   16 bytes for each value at `row`.
 */
export function quadraticForms(
  first: usize,
  end: usize,
  count: usize,
  entries: usize,
  matrix: usize,
  row: usize,
  out: usize,
): void {
  const z = changetype<Band>(matrix);
  for (let i = first; i < end; i++) {
    const last = sortRow(i, count, entries, row);
    let sum: f64 = 0;
    let size: f64 = 0;
    for (let a = row; a < last; a += 16) {
      const position = <usize>load<u32>(a, 8);
      const near = z.near(position);
      const far = z.far(position);
      const banded = z.banded;
      let inner: f64 = 0;
      let innerSize: f64 = 0;
      let half = 0.5;
      for (let b = a; b < last; b += 16, half = 1) {
        const other = <usize>load<u32>(b, 8);
        const term = half * load<f64>(b) * load<f64>(select(near, far, other < banded) + other * 8);
        inner += term;
        innerSize += abs(term);
      }
      sum += load<f64>(a) * inner;
      size += abs(load<f64>(a)) * innerSize;
    }
    store<f64>(out + i * 8, size <= CANCELLING * sum ? 2 * sum : quadraticFormDD(z, row, last));
  }
}

/** Lists row i's values that are not zero, each with its position, in the order of those. Returns the list's end. */
function sortRow(i: usize, count: usize, entries: usize, row: usize): usize {
  let last = row;
  for (; count > 0; count--, entries += 12) {
    const value = load<f64>(load<usize>(entries) + i * 8);
    const start = load<u32>(load<usize>(entries, 4) + i * 4);
    const position = load<i32>(load<u32>(entries, 8) + start * 4);
    if (position < 0 || value == 0) continue;
    let at = last;
    for (; at > row && load<i32>(at - 8) > position; at -= 16) {
      store<f64>(at, load<f64>(at - 16));
      store<i32>(at, load<i32>(at - 8), 8);
    }
    store<f64>(at, value);
    store<i32>(at, position, 8);
    last += 16;
  }
  return last;
}

function quadraticFormDD(z: Band, row: usize, last: usize): f64 {
  v128.store(SUM, f64x2.splat(0));
  for (let a = row; a < last; a += 16) {
    for (let b = a; b < last; b += 16) {
      const entry = z.entry(load<u32>(a, 8), load<u32>(b, 8));
      const left = f64x2.splat(load<f64>(a) * (a == b ? 1 : 2));
      const right = v128.load64_splat(b);
      const pair = f64x2.mul(left, right);
      const pairLow = Exact.productError(left, right, pair);
      const high = v128.load64_splat(entry);
      const term = f64x2.mul(pair, high);
      const low = Exact.productLow(pair, pairLow, high, v128.load64_splat(entry + z.gap), term);
      Exact.accumulate(term, low, SUM, 8);
    }
  }
  return load<f64>(SUM) + load<f64>(SUM, 8);
}
