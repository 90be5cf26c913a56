// All that the page shows of a fit, but its plot.

import { summaryInUnits, timeUnit } from "gramfit/present";
import { amount, count, rows } from "../format.js";
import { isCurve, isTyped } from "../model/choice.js";
import { quoteName } from "../model/names.js";
import { type Profile, profileOf } from "../model/profile.js";
import type { Coefficient, Result } from "../protocol.js";
import { advise } from "./advice.js";
import { draftOf, writeEquation } from "./equation.js";
import type { Study } from "./fitting.js";
import { completeRows } from "./rows.js";

/** The parameters of the ready-made curves that are places along x, lengths of it, and rates. */
const PLACES = ["x0", "midpoint", "centre"];
const LENGTHS = ["scale", "width", "period"];
const RATES = ["k"];

function alongDates(row: Coefficient, { low, high }: Profile): Coefficient {
  const { name, milliseconds } = timeUnit(high - low);
  const times = (factor: number, unit: string): Coefficient => {
    const [estimate, error, lower, upper] = [row.estimate, row.error, row.lower, row.upper].map(
      (own) => own * factor,
    );
    return { ...row, estimate, error, lower, upper, unit };
  };
  if (RATES.includes(row.term)) return times(milliseconds, `per ${name}`);
  if (LENGTHS.includes(row.term)) return times(1 / milliseconds, `${name}s`);
  if (!PLACES.includes(row.term)) return row;
  return {
    ...row,
    error: row.error / milliseconds,
    p: NaN,
    isDate: true,
    unit: row.held ? "" : `error in ${name}s`,
  };
}

function coefficientsOf({ fit, model, choice, profiles }: Study): Coefficient[] {
  const dates = profiles.filter(({ kind }) => kind === "date");
  const table = summaryInUnits(
    fit,
    Object.fromEntries(dates.map(({ name, low, high }) => [name, high - low])),
  );
  const [aliased, active] = [new Set(fit.aliased), new Set(fit.active)];
  const [x] = choice.predictors;
  const along =
    isCurve(model.kind) && x.role === "number" && dates.find(({ name }) => name === x.name);
  return fit.terms.map((term, k) => {
    const row: Coefficient = {
      term,
      unit: table.units[k],
      estimate: table.coefficients[k],
      error: table.standardErrors[k],
      lower: table.confidenceLower[k],
      upper: table.confidenceUpper[k],
      p: table.pValues[k],
      held: aliased.has(k) ? "redundant" : active.has(k) ? "fixed" : undefined,
    };
    return along && !row.unit ? alongDates(row, along) : row;
  });
}

/** Dividing a weighted miss by the root of this puts it in the units of y, whatever those of the weights. */
function meanWeight(study: Study): number {
  if (!study.model.weights) return 1;
  const weights = (completeRows(study).data[study.model.weights] as Float64Array).filter(Boolean);
  return weights.reduce((sum, weight) => sum + weight, 0) / weights.length;
}

function figuresOf(study: Study): Result["figures"] {
  const { fit, model } = study;
  const root = Math.sqrt(meanWeight(study));
  const miss = (kind: string): string => `Typical miss (${model.weights ? "weighted" : kind})`;
  const { objective = NaN, scale = NaN, deviance = NaN, nullDeviance = NaN } = fit;
  const squares = model.method === "squares";
  const figures = {
    "R²": squares ? fit.rSquared : NaN,
    [miss(squares ? "residual standard error" : "robust scale")]:
      (squares ? fit.residualStandardDeviation : scale) / root,
    "Mean absolute miss":
      model.method === "median" && !model.weights ? objective / fit.observations : NaN,
    "Share of deviance explained": 1 - deviance / nullDeviance,
    "Effective terms": model.kind === "smooth" ? fit.effectiveDegreesOfFreedom : NaN,
  };
  const known = Object.entries(figures).filter(([, value]) => !Number.isNaN(value));
  return [
    ["Rows", count(fit.observations)],
    ...known.map(([name, value]) => [name, amount(value)] as const),
  ];
}

function dataNotes({ fit: { omitted, observations }, profiles, rows: all }: Study): string[] {
  const notes = profiles.flatMap(({ name, unit }) =>
    unit ? `${name} is in ${unit}${unit === "%" ? ", so 2% counts as 2" : ""}.` : [],
  );
  if (omitted > 0) notes.push(`Left out for a missing value: ${rows(omitted)}.`);
  const weightless = all - omitted - observations;
  if (weightless > 0) notes.push(`Left out for a weight of zero: ${rows(weightless)}.`);
  return notes;
}

/** Only slopes and the ready-made curves' parameters are converted, so any other use of a date is spelled out. */
function dateNotes({ fit, choice, profiles }: Study, table: readonly Coefficient[]): string[] {
  return profiles.flatMap(({ name, kind, low, high }) => {
    if (kind !== "date") return [];
    const predictor = fit.predictors.find((own) => own.name === name);
    if (!predictor && name !== choice.weights) return `${name} counts in milliseconds since 1970.`;
    if (!predictor || predictor.levels || !isTyped(choice.shape) || table.some(({ unit }) => unit))
      return [];
    const unit = timeUnit(high - low);
    return `In your formula ${name} counts in milliseconds since 1970, so a rate along it is per millisecond. ${quoteName(name)} / ${unit.milliseconds} counts in ${unit.name}s.`;
  });
}

function tableNotes({ fit, model, profiles }: Study): string[] {
  const has = (pattern: RegExp): boolean => fit.terms.some((term) => pattern.test(term));
  const references = fit.predictors.flatMap(({ name, levels }) =>
    levels && !fit.terms.some((term) => term.endsWith(`=${levels[0]}`)) && has(/=/)
      ? `Each ${name} is compared with ${levels[0]}.`
      : [],
  );
  const notes = [
    has(/^p\d+\(/) &&
      "p1, p2 and so on are orthogonal polynomials, since plain powers would cancel here.",
    has(/^[NB]\d+\(/) && "A spline’s coefficients mean little one by one: read the plot.",
    profiles.some(({ kind }) => kind === "date") &&
      has(/^\(Intercept\)$/) &&
      !has(/^[pNB]\d+\(/) &&
      "Dates are measured from the start of 1970.",
    fit.aliased.length > 0 && "A redundant term adds nothing to the others, and is left out.",
    model.method === "binomial" && "The coefficients are on the scale of the log odds.",
    model.method === "poisson" && "The coefficients are on the scale of the logarithm.",
    "These figures are rounded. To compute values, use the equation.",
  ];
  return [...references, ...notes.filter((note) => note !== false)];
}

export function report(study: Study): Result {
  const { fit, profiles, ms } = study;
  const { text, notes } = writeEquation(study);
  const coefficients = coefficientsOf(study);
  return {
    predictors: fit.predictors.map(({ name, levels }) => ({
      ...profileOf(name, profiles),
      levels,
    })),
    equation: text,
    draft: draftOf(study),
    coefficients,
    figures: figuresOf(study),
    notes: {
      data: dataNotes(study),
      equation: notes,
      table: [...dateNotes(study, coefficients), ...tableNotes(study)],
    },
    advice: advise(study),
    observations: fit.observations,
    ms,
  };
}
