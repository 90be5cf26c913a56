// These run over millions of values, where `Array.from` and `flat` are ten times slower than a loop.

export function range(n) {
  const values = [];
  for (let k = 0; k + 1 <= n; k++) values.push(k);
  return values;
}

/** A number, a list or a list of arrays, as one array. */
export function flatten(values) {
  if (typeof values === "number") return [values];
  const flat = [];
  for (const value of values) {
    if (Array.isArray(value)) for (const entry of value) flat.push(entry);
    else flat.push(value);
  }
  return flat;
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function dot(a, b) {
  let total = 0;
  for (let k = 0; k < a.length; k++) total += a[k] * b[k];
  return total;
}

export const norm = (values) => Math.sqrt(dot(values, values));

export const column = (rows, k) => rows.map((row) => row[k]);

export const transpose = (rows) => range(rows[0].length).map((k) => column(rows, k));

/** A flat row-major matrix as rows. */
export const toRows = (flat, cols) =>
  range(flat.length / cols).map((i) => Array.from(flat.slice(i * cols, (i + 1) * cols)));

export const flatMatrix = (rows, Type = Float64Array) => ({
  data: Type.from(flatten(rows)),
  rows: rows.length,
  cols: rows[0].length,
});

/** The largest of some numbers, or NaN if any is NaN. */
export const worst = (values) => values.reduce((most, value) => Math.max(most, value), 0);

/** The fewest correct digits of any entry, up to 15. An expected zero is compared absolutely. */
export function correctDigits(actual, expected) {
  if (actual.length !== expected.length) return NaN;
  const errors = flatten(expected).map(
    (value, k) => Math.abs(actual[k] - value) / (Math.abs(value) || 1),
  );
  return Math.min(15, -Math.log10(worst(errors)));
}
