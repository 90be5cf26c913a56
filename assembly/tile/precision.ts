// What the entries of a block say of their own precision. The container says nothing: floats are
// copied into arrays of doubles, and whole numbers into arrays of floats.

/** Whether every entry is a float. */
export function isSingle(q: usize, block: usize, stride: usize): bool {
  for (let k: usize = 0; k < q * q; k++) {
    const entry = load<f64>(block + k * stride);
    if (<f64>(<f32>entry) != entry) return false;
  }
  return true;
}

/**
 * Whether the entries are too short to have been rounded: all within 17 bits, or all but one within 6.
 * Near an axis the diagonal of a projector is short anyway, so 17 bits vouch for no tiny fraction there.
 */
export function isExact(q: usize, block: usize, stride: usize): bool {
  let longest = 0;
  let long = 0;
  let whole = true;
  let heaviest: f64 = 0;
  let lightest: f64 = Infinity;
  for (let k: usize = 0; k < q * q; k++) {
    const entry = load<f64>(block + k * stride);
    const bits = 53 - <i32>ctz(reinterpret<u64>(entry) | ((<u64>1) << 52));
    longest = max(longest, bits);
    if (bits > 6) long++;
    if (nearest(entry) != entry) whole = false;
    if (k % (q + 1) != 0) continue;
    heaviest = max(heaviest, entry);
    lightest = min(lightest, entry);
  }
  return long <= 1 || (longest <= 17 && (whole || 1024 * lightest >= heaviest));
}

/** How far rounding may move a block's entries, and with them its last pivot, as a share of the largest. */
export function roundingOf(q: usize, epsilon: f64): f64 {
  return 8 * <f64>q * epsilon;
}

/**
 * The w for which a block is w times a projector, or 0. Its other eigenvalues are zero, so then w is
 * tr W² / tr W, and tr W / w is the rank.
 */
export function projectorScale(
  q: usize,
  block: usize,
  stride: usize,
  largest: f64,
  epsilon: f64,
): f64 {
  let trace: f64 = 0;
  let squares: f64 = 0;
  for (let a: usize = 0; a < q; a++) trace += load<f64>(block + a * (q + 1) * stride) / largest;
  for (let k: usize = 0; k < q * q; k++) {
    const entry = load<f64>(block + k * stride) / largest;
    squares += entry * entry;
  }
  const rank = (trace * trace) / squares;
  return abs(rank - nearest(rank)) <= roundingOf(q, epsilon) ? largest * (squares / trace) : 0;
}

/**
 * Whether a number could be 1 − v², worked out to within `grain` and then rounded to within `epsilon`.
 * Cancellation leaves a whole number of grains, but for a second-order term if v² was not rounded.
 */
export function isRemainder(value: f64, grain: f64, epsilon: f64): bool {
  const grains = abs(value) / (grain / 4);
  return grains > 0.5 && abs(grains - nearest(grains)) <= grains * (grains * grain + 16 * epsilon);
}

/** Whether a number has no bits below the last that subtraction from `largest` could leave. */
export function endsWith(value: f64, largest: f64, epsilon: f64): bool {
  const lastBit = reinterpret<f64>(reinterpret<u64>(largest) & 0x7ff0000000000000) * (epsilon / 4);
  return abs(value) >= lastBit && nearest(value / lastBit) == value / lastBit;
}

/** Whether a block is of floats, and a diagonal entry of at most `limit` may be what subtraction left of the largest. */
export function mayHaveCancelled(
  q: usize,
  block: usize,
  stride: usize,
  largest: f64,
  limit: f64,
): bool {
  if (!isSingle(q, block, stride)) return false;
  const scale = projectorScale(q, block, stride, largest, f32.EPSILON);
  for (let a: usize = 0; a < q; a++) {
    const entry = load<f64>(block + a * (q + 1) * stride);
    if (entry > limit) continue;
    if (endsWith(entry, largest, f32.EPSILON)) return true;
    if (scale > 0 && isRemainder(entry / scale, f32.EPSILON, f32.EPSILON)) return true;
  }
  return false;
}
