// The flag --window.

import { UNITS } from "../present/units.js";
import { InvalidArgumentError } from "./libraries.js";

export interface Window {
  readonly size: number;
  /** Whether it was given in a unit of time, and so is in milliseconds. */
  readonly timed: boolean;
}

const SUFFIXES: Record<string, number> = {
  ms: 1,
  s: UNITS.second,
  min: UNITS.minute,
  h: UNITS.hour,
  d: UNITS.day,
  w: 7 * UNITS.day,
  y: UNITS.year,
};

export function readWindow(text: string): Window {
  if (text === "all") return { size: Infinity, timed: false };
  const [, number, suffix] = /^([\d.]+(?:e[-+]?\d+)?) ?(ms|s|min|h|d|w|y)?$/.exec(text) ?? [];
  const size = Number(number) * (suffix ? SUFFIXES[suffix] : 1);
  if (size > 0) return { size, timed: suffix !== undefined };
  throw new InvalidArgumentError(
    `It must be a number above 0, all, or a span such as 30d, in ${Object.keys(SUFFIXES).join(", ")}.`,
  );
}

/** A bare number would be taken for milliseconds, and a span of days for a number of them. */
export function checkWindow({ size, timed }: Window, time: string, holdsDates: boolean): void {
  if (size === Infinity || timed === holdsDates) return;
  throw new Error(
    timed
      ? `${time} holds numbers, not dates, so give --window as a plain number`
      : `${time} holds dates, so give --window a unit, as in ${size}d. For a number of rows, leave out --time.`,
  );
}
