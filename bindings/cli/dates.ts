// How a printed fit counts dates.

import { dateText } from "../files/formats/values.js";
import type { Fit } from "../index.js";
import { timeUnit } from "../present/index.js";

const DAY = 86_400_000;

/** In milliseconds. */
export const UNITS = {
  year: 365.25 * DAY,
  day: DAY,
  hour: 3_600_000,
  minute: 60_000,
  second: 1000,
  millisecond: 1,
};

export type Spans = Readonly<Record<string, number>>;

/** Spans for which `timeUnit` chooses the unit that was asked for, if any. Milliseconds need none. */
export function spansFor(spans: Spans, per?: keyof typeof UNITS): Spans {
  if (per === undefined) return spans;
  const names = per === "millisecond" ? [] : Object.keys(spans);
  return Object.fromEntries(names.map((name) => [name, 2 * UNITS[per]]));
}

export const inMilliseconds = (name: string): string =>
  `Dates in ${name} count as milliseconds since 1970, in UTC`;

/** What the parameters of the ready-made curves measure along x. Those of a formula could be anything. */
const RATES = ["k"];
const DURATIONS = ["scale", "width", "period"];
const MOMENTS = ["x0", "midpoint", "centre"];

/** The parameters of a ready-made curve in dates, as a person would say them. */
export function curveInWords(
  { terms, coefficients }: Fit,
  span: number,
  isChosen: boolean,
): string[] {
  const short = (value: number): string => String(Number(value.toPrecision(6)));
  return terms.flatMap((term, k) => {
    const value = coefficients[k];
    const { name, milliseconds } = timeUnit(
      isChosen || !DURATIONS.includes(term) ? span : Math.abs(value),
    );
    if (RATES.includes(term)) return `${term} is ${short(value * milliseconds)} per ${name}`;
    if (DURATIONS.includes(term)) return `${term} is ${short(value / milliseconds)} ${name}s`;
    return MOMENTS.includes(term) ? `${term} is ${dateText(1000 * Math.round(value / 1000))}` : [];
  });
}
