// Single values of the formats that have types.

/** A value that a format stores, as the number that it stands for. */
export type Decode = (stored: never) => number | bigint;

/** Gives the nearest double, as the decimal's text would. An integer stays exact. */
export function decimal(scale: number): (digits: bigint | number) => number | bigint {
  if (scale === 0) return (digits) => digits;
  const power = Number(`1e${scale}`);
  const exactPower = scale > 0 && scale <= 22;
  return (digits) =>
    exactPower && Number.isSafeInteger(Number(digits))
      ? Number(digits) / power
      : Number(`${digits}e${-scale}`);
}

/** From ticks of which a second has 1,000 to this power. */
export function milliseconds(power: number): (ticks: bigint | number) => number {
  if (power === 0) return (ticks) => 1000 * Number(ticks);
  const each = 1000 ** (power - 1);
  const divisor = BigInt(each);
  return (ticks) =>
    Number.isSafeInteger(Number(ticks))
      ? Number(ticks) / each
      : Number(BigInt(ticks) / divisor) + Number(BigInt(ticks) % divisor) / each;
}

export function decodeAll(stored: ArrayLike<unknown>, decode?: Decode): ArrayLike<unknown> {
  if (!decode) return stored;
  const values = new Array<unknown>(stored.length);
  for (let i = 0; i < values.length; i++) {
    const value = stored[i];
    values[i] = value === null || value === undefined ? NaN : decode(value as never);
  }
  return values;
}

/** The furthest that a `Date` goes. Databases write an infinite date as something beyond it. */
export const MAX_TIME = 8.64e15;

/** In ISO 8601, without a time at midnight. */
export function dateText(time: number): string {
  if (!(Math.abs(time) <= MAX_TIME)) return String(time * Infinity);
  const whole = Math.floor(time);
  const micros = Math.min(Math.round(1000 * (time - whole)), 999);
  const text = new Date(whole).toISOString();
  return micros > 0
    ? `${text.slice(0, -1)}${String(micros).padStart(3, "0")}Z`
    : text.replace(/T00:00:00\.000Z|\.000/, "");
}

/** The short decimal that a 32-bit float was rounded from. */
export function singleText(value: number): string {
  let digits = 6;
  while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}
