export const range = (n) => Array.from({ length: n }, (_, k) => k);

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const dot = (a, b) => sum(a.map((value, k) => value * b[k]));

export const norm = (values) => Math.sqrt(dot(values, values));

export const column = (rows, k) => rows.map((row) => row[k]);

export const transpose = (rows) => range(rows[0].length).map((k) => column(rows, k));

/** A flat row-major matrix as rows. */
export const toRows = (flat, cols) =>
  range(flat.length / cols).map((i) => Array.from(flat.slice(i * cols, (i + 1) * cols)));

export const flatMatrix = (rows, Type = Float64Array) => ({
  data: Type.from(rows.flat()),
  rows: rows.length,
  cols: rows[0].length,
});

/** The largest of some numbers, or NaN if any is NaN. */
export const worst = (values) => values.reduce((most, value) => Math.max(most, value), 0);

/** The fewest correct digits of any entry, up to 15. An expected zero is compared absolutely. */
export function correctDigits(actual, expected) {
  if (actual.length !== expected.length) return NaN;
  const errors = Array.from(
    expected,
    (value, k) => Math.abs(actual[k] - value) / (Math.abs(value) || 1),
  );
  return Math.min(15, -Math.log10(worst(errors)));
}
