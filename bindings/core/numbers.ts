// Scalar helpers for numbers anywhere in the range of a double.

/** The e for which |x|/2ᵉ is nearest 1, kept where 2ᵉ and 2⁻ᵉ are both normal. Zero for x = 0. */
export function exponentOf(x: number): number {
  return x === 0 ? 0 : clamp(Math.round(Math.log2(Math.abs(x))), 1000);
}

/** The same, but zero for a size at which scaling would be work for nothing. */
export function scalingExponent(x: number): number {
  const exponent = exponentOf(x);
  return Math.abs(exponent) <= 24 ? 0 : exponent;
}

export function clamp(x: number, limit: number): number {
  return Math.max(-limit, Math.min(limit, x));
}

/** x·2ᵉ, also where 2ᵉ alone would overflow or underflow. */
export function timesPowerOfTwo(x: number, exponent: number): number {
  for (let left = clamp(exponent, 3000); Math.abs(left) > 0;) {
    const step = clamp(left, 1000);
    x *= 2 ** step;
    left -= step;
  }
  return x;
}

/** Whether a sum of squares is so far from overflow and underflow that its root has all its digits. */
export const isSafeSquare = (square: number): boolean => square > 1e-280 && square < 1e280;

/** The 2-norm of n entries, `step` apart, safe from overflow and underflow. */
export function norm(values: ArrayLike<number>, n = values.length, start = 0, step = 1): number {
  const end = start + n * step;
  let squares = 0;
  for (let at = start; at < end; at += step) squares += values[at] * values[at];
  if (isSafeSquare(squares)) return Math.sqrt(squares);

  let largest = 0;
  for (let at = start; at < end; at += step) largest = Math.max(largest, Math.abs(values[at]));
  if (largest === 0 || !Number.isFinite(largest)) return largest;
  let sum = 0;
  for (let at = start; at < end; at += step) {
    const ratio = values[at] / largest;
    sum += ratio * ratio;
  }
  return largest * Math.sqrt(sum);
}

/** [f(0), …, f(n − 1)] */
export function tabulate<T>(n: number, f: (k: number) => T): T[] {
  const values: T[] = [];
  for (let k = 0; k < n; k++) values.push(f(k));
  return values;
}

/** The entries of some lists in turn. `flat` takes many times as long. */
export function flatten<T>(lists: readonly (readonly T[])[]): T[] {
  if (lists.length < 1024) return ([] as T[]).concat(...lists);
  const all: T[] = [];
  for (const list of lists) for (const entry of list) all.push(entry);
  return all;
}

/** A function of lists that never change, which works out its value for a long one only once. */
export function remembering<T, R>(f: (list: readonly T[]) => R): (list: readonly T[]) => R {
  const known = new WeakMap<readonly T[], R>();
  return (list) => {
    if (list.length < 64) return f(list);
    if (!known.has(list)) known.set(list, f(list));
    return known.get(list) as R;
  };
}

/** A number of either sign, and of a size from ½ to 1, that follows no pattern in k. */
export function scatteredSign(k: number): number {
  const mixed = Math.imul(k + 1, 0x9e3779b1);
  const hash = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) / 2 ** 32;
  return hash + (hash < 0 ? -0.5 : 0.5);
}

/** `Math.hypot` is slow, and only needed near overflow or underflow. */
export function hypot(a: number, b: number): number {
  const square = a * a + b * b;
  return isSafeSquare(square) ? Math.sqrt(square) : Math.hypot(a, b);
}
