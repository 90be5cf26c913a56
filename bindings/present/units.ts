// Slopes on dates, in the units that a person would choose.

import { type Fit, type Summary, summary } from "../index.js";
import { powersIn } from "./powers.js";

export interface TimeUnit {
  readonly name: "second" | "minute" | "hour" | "day" | "year";
  readonly milliseconds: number;
}

/** From the longest. A month has no one length, and a year is the Julian one. */
const UNITS: readonly TimeUnit[] = [
  { name: "year", milliseconds: 365.25 * 86_400_000 },
  { name: "day", milliseconds: 86_400_000 },
  { name: "hour", milliseconds: 3_600_000 },
  { name: "minute", milliseconds: 60_000 },
  { name: "second", milliseconds: 1000 },
];

/** The longest unit that goes twice into a span of milliseconds, or else the second. */
export function timeUnit(span: number): TimeUnit {
  return { ...(UNITS.find((unit) => span >= 2 * unit.milliseconds) ?? UNITS[UNITS.length - 1]) };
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
  const dates = fit.predictors
    .filter(({ name, levels }) => Object.hasOwn(spans, name) && !levels)
    .map(({ name }) => ({ name, unit: timeUnit(checkSpan(name, spans[name])) }));
  const powers = dates.length > 0 ? fit.terms.map(powersIn(fit)) : [];
  const outputs = fit.coefficients.length / fit.terms.length;
  const { coefficients, standardErrors, confidenceLower, confidenceUpper } = table;

  const units = fit.terms.map((_, k) => {
    const own = new Map<string, number>();
    for (const { name, unit } of dates) {
      const power = powers[k].get(name) ?? 0;
      if (power > 0) own.set(unit.name, (own.get(unit.name) ?? 0) + power);
      // One unit at a time, since a high power of it overflows where the product does not.
      for (const values of [coefficients, standardErrors, confidenceLower, confidenceUpper])
        for (let at = k * outputs; at < (k + 1) * outputs; at++)
          for (let times = 0; times < power; times++) values[at] *= unit.milliseconds;
    }
    return Array.from(own, ([name, power]) => `per ${name}${superscript(power)}`).join(" ");
  });
  const notes = dates.map(({ name, unit }) => noteOn(name, unit, powers));

  // A summary prints its own arrays.
  units.forEach((unit, k) => (table.terms[k] += unit && ` (${unit})`));
  const text = { value: (): string => [String(table), ...notes].join("\n") };
  return Object.defineProperties(
    { ...table, terms: [...fit.terms], units, notes },
    { toString: text, [Symbol.for("nodejs.util.inspect.custom")]: text },
  );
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
