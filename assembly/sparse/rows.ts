// Products with sparse rows, one of their values at a time. `starts` has a 32-bit integer for each row, which
// says where in a table the number lies that goes with the row's value.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";

/** Like all that fills a list of starts, this leaves a valid one in the slack of an odd number of rows. */
export function startsFromCodes(rows: usize, codes: usize, levels: i32, starts: usize): void {
  const last = i32x4.splat(levels - 1);
  for (let i: usize = 0; i < rows; i += 2) {
    const pair = i32x4.trunc_sat_f64x2_s_zero(v128.load(codes + i * 8));
    v128.store64_lane(starts + i * 4, i32x4.min_u(pair, last), 0);
  }
}

/** out = multiple·a + b */
export function combineStarts(rows: usize, a: usize, multiple: i32, b: usize, out: usize): void {
  const multiples = i32x4.splat(multiple);
  for (let at: usize = 0; at < rows * 4; at += 16)
    v128.store(out + at, i32x4.add(i32x4.mul(v128.load(a + at), multiples), v128.load(b + at)));
}

function gatherPair(table: usize, starts: usize): v128 {
  const first = v128.load64_zero(table + load<u32>(starts) * 8);
  return v128.load64_lane(table + load<u32>(starts, 4) * 8, first, 1);
}

/** out[i] = table[starts[i]] */
export function gather(rows: usize, starts: usize, table: usize, out: usize): void {
  for (let i: usize = 0; i < rows; i += 2)
    v128.store(out + i * 8, gatherPair(table, starts + i * 4));
}

/** y[i] += values[i]·table[starts[i]] */
export function addGathered(
  rows: usize,
  values: usize,
  starts: usize,
  table: usize,
  y: usize,
): void {
  for (let at: usize = 0; at < rows * 8; at += 16, starts += 8)
    v128.store(
      y + at,
      Lanes.madd(v128.load(values + at), gatherPair(table, starts), v128.load(y + at)),
    );
}

/** Puts each row's value into the column of a panel that its start names. */
export function scatter(
  rows: usize,
  values: usize,
  starts: usize,
  panel: usize,
  stride: usize,
): void {
  for (let i: usize = 0; i < rows; i++)
    store<f64>(
      panel + <usize>load<u32>(starts + i * 4) * stride + i * 8,
      load<f64>(values + i * 8),
    );
}

/** table[starts[i]] += x[i]·z[i], in double-double. The table's low parts are not kept small. */
export function addScatteredDD(
  rows: usize,
  x: usize,
  z: usize,
  gap: usize,
  starts: usize,
  table: usize,
  tableGap: usize,
): void {
  for (let i: usize = 0; i < rows; i += 2, x += 16, z += 16, starts += 8) {
    const high = f64x2.mul(v128.load(x), v128.load(z));
    const low = Exact.productLow(
      v128.load(x),
      v128.load(x + gap),
      v128.load(z),
      v128.load(z + gap),
      high,
    );
    Exact.accumulate(high, low, table + load<u32>(starts) * 8, tableGap);
    if (i + 1 == rows) break;
    Exact.accumulate(
      Lanes.seconds(high, high),
      Lanes.seconds(low, low),
      table + load<u32>(starts, 4) * 8,
      tableGap,
    );
  }
}
