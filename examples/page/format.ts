// Numbers and dates as text.

export const count = (n: number): string => n.toLocaleString("en");

export const rows = (n: number): string => `${count(n)} ${n === 1 ? "row" : "rows"}`;

export const listed = (items: readonly string[]): string => new Intl.ListFormat("en").format(items);

/** For a table. A program can read it back. */
export function figure(value: number, digits: number): string {
  if (Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  if (size >= 10 ** digits - 0.5 && size < 1e9) return value.toFixed(0);
  return value !== 0 && size < 1e-3 ? value.toExponential(digits - 1) : value.toPrecision(digits);
}

/** For a sentence. */
export function amount(value: number, digits = 4): string {
  const size = Math.abs(value);
  if (value !== 0 && !(size >= 1e-3 && size < 1e12)) return figure(value, digits);
  const whole = size >= 10 ** digits;
  return value.toLocaleString(
    "en",
    whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
  );
}

/** ISO 8601 in UTC, without the parts that are zero. */
export const date = (ms: number): string =>
  new Date(ms).toJSON()?.replace(/T00:00:00\.000Z$|\.000(?=Z)/, "") ?? "–";
