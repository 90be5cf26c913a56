// How a printed fit counts dates.

import { dateText } from "../files/formats/values.js";
import type { Fit } from "../index.js";
import { type TermUnits, type TimeUnit, timeUnit, UNITS } from "../present/units.js";

/** What `--per` takes. */
export type Per = TimeUnit["name"] | "millisecond";

export type Spans = Readonly<Record<string, number>>;

/** Spans for which `timeUnit` chooses the unit that was asked for, if any. Milliseconds need none. */
export function spansFor(spans: Spans, per?: Per): Spans {
  if (per === undefined) return spans;
  if (per === "millisecond") return {};
  return Object.fromEntries(Object.keys(spans).map((name) => [name, 2 * UNITS[per]]));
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

/** For a column of such parameters. Those that are moments stay in milliseconds. */
export function curveUnits(terms: readonly string[], span: number): TermUnits {
  const { name, milliseconds } = timeUnit(span);
  const powers = terms.map(
    (term) => Number(RATES.includes(term)) - Number(DURATIONS.includes(term)),
  );
  return {
    units: powers.map((power) => [`${name}s`, "", `per ${name}`][power + 1]),
    notes: [],
    convert: (value, term) => value * milliseconds ** powers[term],
  };
}
