// Loops over arrays outside the workspace. A typed array's own `map` and `filter` take several times as long.

/** f(0), …, f(n − 1) */
export function generate(n: number, f: (k: number) => number): Float64Array {
  const values = new Float64Array(n);
  for (let k = 0; k < n; k++) values[k] = f(k);
  return values;
}

/** The positions below n that pass a test. */
export function positionsWhere(n: number, test: (k: number) => boolean): Int32Array {
  const positions = new Int32Array(n);
  let count = 0;
  for (let k = 0; k < n; k++) if (test(k)) positions[count++] = k;
  return positions.subarray(0, count);
}

export function gather<T extends Float64Array | Int32Array>(values: T, positions: Int32Array): T {
  const n = positions.length;
  const picked = values instanceof Int32Array ? new Int32Array(n) : new Float64Array(n);
  for (let k = 0; k < n; k++) picked[k] = values[positions[k]];
  return picked as T;
}

export function total(values: ArrayLike<number>): number {
  let sum = 0;
  for (let k = 0; k < values.length; k++) sum += values[k];
  return sum;
}

export const largestMagnitude = (values: Float64Array): number =>
  values.reduce((most, own) => Math.max(most, Math.abs(own)), 0);

export function innerProduct(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let k = 0; k < a.length; k++) sum += a[k] * b[k];
  return sum;
}

/** Adds a value to the list of its key. */
export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  (lists.get(key) ?? lists.set(key, []).get(key))?.push(value);
}
