// Tries the plain shapes on the visitor's columns, and says in words which to use.

import { type Fit, summary } from "gramfit";
import { amount } from "../format.js";
import { type Choice, isTyped, numbersIn } from "../model/choice.js";
import { type Model, modelFor } from "../model/model.js";
import { DAY, type Profile, profileOf } from "../model/profile.js";
import type { Advice } from "../protocol.js";
import { solve, type Study } from "./fitting.js";
import { predictable } from "./predictions.js";
import { isMissing, type Rows, subset } from "./rows.js";

/** Shapes are compared on at most so many rows, and only for a model with no more than so many terms. */
const MAX_ROWS = 60_000;
const MAX_TERMS = 200;

/** With enough rows BIC takes any gain for real. One counts only if it also cuts the typical miss by this share. */
const WORTHWHILE = 0.02;

/** A curve strays if it passes the values of y by this share of their range. */
const MARGIN = 0.25;

const YEAR = 365.25 * DAY;
const GRID = 200;

interface Candidate {
  readonly name: string;
  readonly change: Partial<Choice>;
}

interface Score {
  readonly formula: string;
  readonly deviation: number;
  readonly bic: number;
  readonly freedom: number;
}

/** The simplest first. Above a cubic, a smooth curve does all that a polynomial can, and keeps calm at the ends. */
function candidatesFor(x: Profile): Candidate[] {
  const yearly = x.kind === "date" && x.high - x.low > 2 * YEAR;
  const seasons = { shape: "seasons", degree: 2, period: 365.25 } as const;
  return [
    { name: "a straight line", change: { shape: "line" } },
    { name: "a parabola", change: { shape: "polynomial", degree: 2 } },
    { name: "a cubic", change: { shape: "polynomial", degree: 3 } },
    ...(yearly ? [{ name: "a trend with yearly seasons", change: seasons }] : []),
    { name: "a smooth curve", change: { shape: "smooth" } },
  ];
}

/** Steps of the golden ratio cannot fall in with a period of the data, as every k-th row could. */
function sampleOf(all: Rows): Rows {
  if (all.rows <= MAX_ROWS) return all;
  return subset(
    all,
    Array.from({ length: MAX_ROWS }, (_, k) =>
      Math.floor(all.rows * ((k * 0.6180339887498949) % 1)),
    ),
  );
}

/** The fitted value that lies furthest beyond those of y, if any lies far beyond. */
function strayValue(
  fit: Fit<number>,
  { choice, profiles }: Study,
  sample: Rows,
): number | undefined {
  const [y, x] = profiles;
  const scale = choice.y.role === "log" ? Math.log : Number;
  const [low, high] = [scale(y.low), scale(y.high)];
  const alone = choice.predictors.length === 1 && choice.predictors[0].role !== "category";
  const grid = Float64Array.from(
    { length: GRID + 1 },
    (_, k) => x.low + ((x.high - x.low) * k) / GRID,
  );
  const beyond = (value: number): number => Math.max(low - value, value - high);
  const worst = fit
    .predict(alone ? { [x.name]: grid } : predictable(fit, sample))
    .reduce(
      (worst, value) => (!isMissing(value) && beyond(value) > beyond(worst) ? value : worst),
      low,
    );
  return beyond(worst) > MARGIN * (high - low) ? worst : undefined;
}

const scoreOf = (fit: Fit<number>, { formula, kind }: Model): Score => ({
  formula: kind + formula,
  deviation: fit.residualStandardDeviation,
  bic: summary(fit).bic,
  freedom: fit.effectiveDegreesOfFreedom,
});

/** Undefined if it cannot be fitted, nearly passes through every point, or strays. */
function attempt(change: Partial<Choice>, study: Study, sample: Rows): Score | undefined {
  try {
    const model = modelFor({ ...study.choice, ...change }, study.header, study.profiles);
    const fit = solve(model, sample);
    const sound = fit.effectiveDegreesOfFreedom <= Math.max(2, fit.observations / 2);
    return sound && strayValue(fit, study, sample) === undefined ? scoreOf(fit, model) : undefined;
  } catch {
    return undefined;
  }
}

export function advise(study: Study): Advice | null {
  const { choice, fit, profiles } = study;
  if (fit.residualDegreesOfFreedom === 0)
    return {
      text: "There are no more rows than terms, so this fit would pass through any points, and proves nothing.",
    };
  const numbers = numbersIn(choice);
  if (isTyped(choice.shape) || choice.method !== "squares" || numbers.length === 0) return null;
  if (choice.y.role === "category") return null;
  if (fit.terms.length > MAX_TERMS || fit.observations < 5) return null;

  const sample = sampleOf(study);
  const [y] = profiles;
  // Among exact fits, what is left is rounding.
  const floor = 1e-10 * (choice.y.role === "log" ? 1 : y.high - y.low);
  const beats = (a: Score, b: Score): boolean =>
    a.bic < b.bic - 2 && a.deviation + floor < (1 - WORTHWHILE) * b.deviation;
  const scored = candidatesFor(profileOf(numbers[0].name, profiles)).flatMap((candidate) => {
    const score = attempt(candidate.change, study, sample);
    return score ? { ...candidate, ...score } : [];
  });
  const best = scored.find((own) => !scored.some((other) => beats(other, own)));
  if (!best) return null;

  if (fit.rSquared < WORTHWHILE && best.change.shape === "line")
    return {
      text: `This explains almost none of ${y.name}, and no curve does clearly better. Try other columns.`,
    };

  const offer = { label: `Use ${best.name}`, choice: best.change };
  const rival = best.name[0].toUpperCase() + best.name.slice(1);
  const stray = strayValue(fit, study, sample);
  if (stray !== undefined) {
    const value = amount(choice.y.role === "log" ? Math.exp(stray) : stray);
    const text = `This fit reaches ${value}, although ${y.name} lies between ${amount(y.low)} and ${amount(y.high)}. ${rival} stays near the data.`;
    return { text, offer };
  }
  const current = sample === study ? scoreOf(fit, study.model) : attempt({}, study, sample);
  if (!current) return null;
  if (beats(best, current)) {
    const gain = Math.floor(100 * (1 - best.deviation / current.deviation));
    if (best.deviation <= floor) return { text: `${rival} fits exactly.`, offer };
    return { text: `${rival} fits clearly better: its typical miss is ${gain}% smaller.`, offer };
  }
  if (
    best.formula !== current.formula &&
    best.freedom < current.freedom - 0.5 &&
    !beats(current, best)
  )
    return { text: `${rival} fits about as well, and is simpler.`, offer };
  if (
    choice.shape === "polynomial" &&
    choice.degree > 3 &&
    best.change.shape === "smooth" &&
    !beats(current, best)
  )
    return { text: `${rival} fits about as well, and is safer at the ends of the data.`, offer };
  return {
    text: "No straight line, low polynomial or smooth curve fits clearly better than this.",
  };
}
