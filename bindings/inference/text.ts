// Numbers and tables as text.

export const STARS = [
  [0.001, "***"],
  [0.01, "**"],
  [0.05, "*"],
  [0.1, "."],
] as const;

export function number(value: number, digits = 4): string {
  if (Number.isNaN(value)) return "NA";
  if (value === 0 || !Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e9) return value.toExponential(digits - 1);
  return size < 10 ** (digits - 1) ? value.toPrecision(digits) : value.toFixed(0);
}

export const stars = (p: number): string => STARS.find(([limit]) => p < limit)?.[1] ?? "";

export const probability = (p: number): string => (p < 1e-300 ? "<1e-300" : number(p, 3));

export const freedom = (value: number): string =>
  Number.isInteger(value) ? String(value) : value.toFixed(2);

/** A name from the caller's data must not move the cursor or colour a terminal. */
export const printable = (name: string): string =>
  name.replace(
    /\p{Cc}/gu,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );

/** The first and last columns to the left, the others to the right. */
export function align(rows: readonly string[][]): string[] {
  const widths = rows[0].map((_, k) =>
    rows.reduce((most, row) => Math.max(most, row[k].length), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, k) =>
        k === 0 || k === row.length - 1 ? cell.padEnd(widths[k]) : cell.padStart(widths[k]),
      )
      .join("  ")
      .trimEnd(),
  );
}

/** Makes some fields print as this text, with `String()` and in Node's console. */
export function printing<T extends object>(fields: T, value: () => string): T {
  return Object.defineProperties(fields, {
    toString: { value },
    [Symbol.for("nodejs.util.inspect.custom")]: { value },
  });
}
