// Slopes on dates, in the units that a person would choose.

import { type Fit, type Summary, summary } from "../index.js";
import { type Named, powersIn } from "./powers.js";

export interface TimeUnit {
  readonly name: keyof typeof UNITS;
  readonly milliseconds: number;
}

/** In milliseconds, from the longest. A month has no one length, and a year is the Julian one. */
export const UNITS = {
  year: 365.25 * 86_400_000,
  day: 86_400_000,
  hour: 3_600_000,
  minute: 60_000,
  second: 1000,
};

/** The longest unit that goes twice into a span of milliseconds, or else the second. */
export function timeUnit(span: number): TimeUnit {
  const names = Object.keys(UNITS) as TimeUnit["name"][];
  const name = names.find((own) => span >= 2 * UNITS[own]) ?? "second";
  return { name, milliseconds: UNITS[name] };
}

export interface SummaryInUnits extends Summary {
  /** For each term, such as "per year" or "per day²", or "" if it is as in the fit. */
  readonly units: string[];
  /** A sentence for each column of dates, which says how it counts. */
  readonly notes: string[];
}

/**
 * `summary`, in which each slope on a date has its coefficient, standard error and bounds in the date's
 * `timeUnit`. As a string it is the table, with the unit beside each such term, and then the notes.
 *
 * @param spans For each column of dates, the milliseconds from its first to its last.
 */
export function summaryInUnits(
  fit: Fit,
  spans: Readonly<Record<string, number>>,
  options?: { readonly level?: number },
): SummaryInUnits {
  const table = summary(fit, options);
  const { units, notes, convert } = termUnits(fit, spans);
  const outputs = fit.coefficients.length / fit.terms.length;
  const { coefficients, standardErrors, confidenceLower, confidenceUpper } = table;
  for (const values of [coefficients, standardErrors, confidenceLower, confidenceUpper])
    values.forEach((value, at) => (values[at] = convert(value, Math.floor(at / outputs))));

  // A summary prints its own arrays.
  units.forEach((unit, k) => (table.terms[k] += unit && ` (${unit})`));
  const text = { value: (): string => [String(table), ...notes].join("\n") };
  return Object.defineProperties(
    { ...table, terms: [...fit.terms], units, notes },
    { toString: text, [Symbol.for("nodejs.util.inspect.custom")]: text },
  );
}

export interface TermUnits extends Pick<SummaryInUnits, "units" | "notes"> {
  /** A coefficient of a term, or its error, in that term's unit. */
  convert(value: number, term: number): number;
}

export function termUnits(model: Named, spans: Readonly<Record<string, number>>): TermUnits {
  const dates = model.predictors
    .filter(({ name, levels }) => Object.hasOwn(spans, name) && !levels)
    .map(({ name }) => ({ name, unit: timeUnit(checkSpan(name, spans[name])) }));
  const powers = dates.length > 0 ? model.terms.map(powersIn(model)) : [];
  // A unit for each time that a term is multiplied by a date.
  const factors = model.terms.map((_, k) =>
    dates.flatMap(({ name, unit }) => new Array<TimeUnit>(powers[k].get(name) ?? 0).fill(unit)),
  );
  return {
    units: factors.map((own) =>
      [...new Set(own.map(({ name }) => name))]
        .map((unit) => `per ${unit}${superscript(own.filter(({ name }) => name === unit).length)}`)
        .join(" "),
    ),
    notes: dates.map(({ name, unit }) => noteOn(name, unit, powers)),
    // One unit at a time, since a high power of it overflows where the product does not.
    convert: (value, term) => factors[term].reduce((own, unit) => own * unit.milliseconds, value),
  };
}

function checkSpan(name: string, span: unknown): number {
  if (typeof span === "number" && span >= 0) return span;
  throw new RangeError(`the span of ${JSON.stringify(name)} must be a number ≥ 0, got ${span}`);
}

const superscript = (power: number): string =>
  power === 1 ? "" : String(power).replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]);

function noteOn(name: string, unit: TimeUnit, powers: ReadonlyMap<string, number>[]): string {
  const dates = `Dates in ${name.replace(/\p{Cc}/gu, "\uFFFD")} count`;
  if (!powers.some((own) => own.has(name))) return `${dates} as milliseconds since 1970, in UTC`;
  const length = unit.name === "year" ? " of 365.25 days" : "";
  return `${dates} as ${unit.name}s${length} since 1970 (UTC) in the terms marked "per ${unit.name}", and otherwise as milliseconds`;
}
