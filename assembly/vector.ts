import { Lanes } from "./lanes";

/** xᵀy. Reads exactly n entries of each. */
export function dot(n: usize, x: usize, y: usize): f64 {
  // Four running sums hide the latency of the additions.
  let s0 = f64x2.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  for (; n >= 8; n -= 8, x += 64, y += 64) {
    s0 = Lanes.madd(v128.load(x), v128.load(y), s0);
    s1 = Lanes.madd(v128.load(x, 16), v128.load(y, 16), s1);
    s2 = Lanes.madd(v128.load(x, 32), v128.load(y, 32), s2);
    s3 = Lanes.madd(v128.load(x, 48), v128.load(y, 48), s3);
  }
  let sum = Lanes.sum(f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3)));
  for (; n > 0; n--, x += 8, y += 8) sum += load<f64>(x) * load<f64>(y);
  return sum;
}

/** y += a·x. Touches exactly n entries. */
export function axpy(n: usize, a: f64, x: usize, y: usize): void {
  const factor = f64x2.splat(a);
  for (; n >= 4; n -= 4, x += 32, y += 32) {
    v128.store(y, Lanes.madd(factor, v128.load(x), v128.load(y)));
    v128.store(y, Lanes.madd(factor, v128.load(x, 16), v128.load(y, 16)), 16);
  }
  for (; n > 0; n--, x += 8, y += 8) store<f64>(y, load<f64>(y) + a * load<f64>(x));
}

/** x *= a. Touches exactly n entries. */
export function rescale(n: usize, a: f64, x: usize): void {
  for (; n > 0; n--, x += 8) store<f64>(x, a * load<f64>(x));
}
