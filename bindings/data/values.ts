// Single values that are objects: dates, and the decimals and times of other libraries.

import { show } from "../core/errors.js";

export const DAY = 86_400_000;

/** The powers of ten that doubles hold exactly. */
const POWERS = /* @__PURE__ */ Array.from({ length: 23 }, (_, k) => Number(`1e${k}`));

/** A decimal as the nearest double. An integer stays a bigint, so that it loses nothing yet. */
export function fromDecimal(digits: bigint, scale: number): number | bigint {
  if (scale === 0) return digits;
  const integer = Number(digits);
  // The quotient of two exact doubles is rounded once, like the text, and costs far less.
  return Number.isSafeInteger(integer) && scale in POWERS
    ? integer / POWERS[scale]
    : Number(`${digits}e${-scale}`);
}

/** The units of time, in the order that Arrow numbers them. */
const [SECONDS, MILLISECONDS, MICROSECONDS, NANOSECONDS] = [0, 1, 2, 3];

export function toMilliseconds(ticks: bigint, unit: number): number {
  if (unit <= MILLISECONDS) return Number(ticks) * (unit === SECONDS ? 1000 : 1);
  const each = unit === MICROSECONDS ? 1000n : 1_000_000n;
  return Number(ticks / each) + Number(ticks % each) / Number(each);
}

/** The fields that the values of @duckdb/node-api have between them. */
type DuckValue = Record<"value" | "seconds" | "millis" | "micros" | "nanos", bigint> &
  Record<"scale" | "months" | "days", number> & { readonly isFinite?: boolean };

/** By class, without its "DuckDB" and "Value". A month has no fixed length. */
const DUCKDB: Record<string, ((value: DuckValue) => number | bigint | undefined) | undefined> = {
  Decimal: ({ value, scale }) => fromDecimal(value, scale),
  Date: ({ days }) => days * DAY,
  TimestampSeconds: ({ seconds }) => toMilliseconds(seconds, SECONDS),
  TimestampMilliseconds: ({ millis }) => toMilliseconds(millis, MILLISECONDS),
  Timestamp: ({ micros }) => toMilliseconds(micros, MICROSECONDS),
  TimestampTZ: ({ micros }) => toMilliseconds(micros, MICROSECONDS),
  TimestampNanoseconds: ({ nanos }) => toMilliseconds(nanos, NANOSECONDS),
  TimestampTZNanoseconds: ({ nanos }) => toMilliseconds(nanos, NANOSECONDS),
  Time: ({ micros }) => toMilliseconds(micros, MICROSECONDS),
  TimeNS: ({ nanos }) => toMilliseconds(nanos, NANOSECONDS),
  Interval: ({ months, days, micros }) =>
    months === 0 ? days * DAY + toMilliseconds(micros, MICROSECONDS) : undefined,
};

/** True of an object literal from any realm, and false of an instance of a class. */
export function isLiteral(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function classOf(value: unknown): string {
  return typeof value === "object" && value !== null ? (value.constructor?.name ?? "") : "";
}

function duckKind(value: unknown): string {
  return /^DuckDB(\w+)Value$/.exec(classOf(value))?.[1] ?? "";
}

function isNativeDate(value: unknown): value is Date {
  return Object.prototype.toString.call(value) === "[object Date]";
}

/** apache-arrow gives a decimal as a typed array of the words of its digits. */
function isArrowDecimal(value: unknown): boolean {
  return ArrayBuffer.isView(value) && Symbol.for("isArrowBigNum") in value;
}

export function isDate(value: unknown): boolean {
  return isNativeDate(value) || /^(Date|Timestamp)/.test(duckKind(value));
}

/** Whether something is one value, which we may or may not read, and not a row or a record. */
export function isScalar(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "function";
  if (ArrayBuffer.isView(value)) return isArrowDecimal(value);
  if (Array.isArray(value) || isLiteral(value)) return false;
  if (isNativeDate(value) || duckKind(value) !== "") return true;
  // The numbers and dates of most libraries convert themselves. Temporal's have no fields, and throw.
  return Object.keys(value).length > 0 && ["number", "string"].includes(typeof value.valueOf?.());
}

/** The number or bigint that an object stands for. Anything else is returned as it is. */
export function unwrap(value: unknown): unknown {
  if (typeof value !== "object") return value;
  if (isNativeDate(value)) return value.getTime();
  const number = DUCKDB[duckKind(value)]?.(value as DuckValue) ?? value;
  // DuckDB writes an infinite date as the largest integer of its type.
  return number !== value && (value as DuckValue).isFinite === false
    ? Number(number) * Infinity
    : number;
}

/** As `show`, but it names the class of an instance. */
export function describe(value: unknown): string {
  if (isArrowDecimal(value)) {
    return "a decimal of apache-arrow, which does not carry its scale. Pass its Arrow column or table";
  }
  const name = classOf(value);
  if (name === "DuckDBIntervalValue") return `a ${name} with months, which have no fixed length`;
  const shown = show(value);
  return shown.startsWith("an object") && name && !isLiteral(value as object)
    ? `an instance of ${name}`
    : shown;
}
