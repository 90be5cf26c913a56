import { range } from "../test/support/numbers.js";
import type { Draw, Matrix } from "./contest.js";

type Curve = { x: Float64Array; y: Float64Array };
type Batch = { x: Matrix; y: Float64Array };
export type Plane = { X: Matrix; y: Float64Array };

export const vector = (n: number, valueAt: (i: number) => number): Float64Array =>
  new Float64Array(n).map((_, i) => valueAt(i));

export const rowOf = ({ data, cols }: Matrix, i: number): Float64Array =>
  data.subarray(i * cols, (i + 1) * cols);

export const columnsOf = ({ data, rows, cols }: Matrix): Record<string, Float64Array> =>
  Object.fromEntries(range(cols).map((k) => [`x${k}`, vector(rows, (i) => data[i * cols + k])]));

/** Noisy and well conditioned unless every column is mostly the first, and every term matters. */
export function plane({ n, m, random }: Draw, { noise = 0.1, condition = 1 } = {}): Plane {
  const X = { data: vector(n * m, () => random.uniform(-1, 1)), rows: n, cols: m };
  const slopes = vector(m, (k) => random.uniform(0.25, 1) * (-1) ** k);
  const y = vector(n, (i) => {
    const row = rowOf(X, i);
    if (condition > 1) for (let k = 1; k < m; k++) row[k] = row[0] + (row[k] * m) / condition;
    return row.reduce((sum, value, k) => sum + value * slopes[k], noise * random.uniform(-1, 1));
  });
  return { X, y };
}

/** A noisy wave on [−1, 1]. */
export function curve({ n, random }: Draw, { sorted = false } = {}): Curve {
  const x = vector(n, () => random.uniform(-1, 1));
  if (sorted) x.sort();
  return { x, y: x.map((value) => Math.sin(1 + 4 * value) + random.uniform(-0.1, 0.1)) };
}

export function shared({ X, y }: Plane): Plane {
  const copy = (values: Float64Array): Float64Array => {
    const target = new Float64Array(new SharedArrayBuffer(values.byteLength));
    target.set(values);
    return target;
  };
  return { X: { ...X, data: copy(X.data) }, y: copy(y) };
}

/** Views of the rows, `size` at a time. */
export const batchesOf = ({ X: { data, rows, cols }, y }: Plane, size: number): Batch[] =>
  range(Math.ceil(rows / size)).map((k) => {
    const [start, end] = [k * size, Math.min(rows, (k + 1) * size)];
    const x = { data: data.subarray(start * cols, end * cols), rows: end - start, cols };
    return { x, y: y.subarray(start, end) };
  });
