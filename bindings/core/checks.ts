// Checks on arguments other than data.

import { list, show } from "./errors.js";

/** An options object, or its absence, with no names but the known ones. */
export function checkOptions(
  name: string,
  options: unknown,
  known: readonly string[],
): Record<string, unknown> {
  if (options === undefined) return {};
  if (Object.prototype.toString.call(options) !== "[object Object]") {
    throw new TypeError(`${name} must be an object, got ${show(options)}`);
  }
  const given = options as Record<string, unknown>;
  for (const key of Object.keys(given)) {
    if (!known.includes(key)) {
      throw new TypeError(`unknown option ${show(key)} in ${name}; expected ${list(known)}`);
    }
  }
  return given;
}

export function checkChoice<T>(name: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  throw new RangeError(
    `${name} must be one of ${choices.map(show).join(", ")}, got ${show(value)}`,
  );
}

export function checkInteger(name: string, value: unknown, least: number): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= least) return value;
  throw new RangeError(`${name} must be an integer of at least ${least}, got ${show(value)}`);
}

export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== "function") {
    throw new TypeError(`${name} must be a function, got ${show(value)}`);
  }
}

export function checkLevel(level: unknown = 0.95): number {
  if (typeof level === "number" && level > 0 && level < 1) return level;
  throw new RangeError(`level must lie between 0 and 1, such as 0.95, got ${show(level)}`);
}

export function checkFinite(name: string, value: unknown): number {
  if (Number.isFinite(value)) return value as number;
  throw new RangeError(`${name} must be a finite number, got ${show(value)}`);
}
