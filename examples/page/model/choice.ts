// What the controls say.

import type { Header } from "../protocol.js";
import { Refusal } from "./refusal.js";

export const CURVES = {
  exponential: "Exponential growth or decay",
  power: "Power law",
  logistic: "Logistic (S-shaped)",
  doseResponse: "Dose–response (Hill)",
  michaelisMenten: "Saturation (Michaelis–Menten)",
  gaussian: "Peak (Gaussian)",
  sinusoid: "Sine wave",
} as const;

export type CurveName = keyof typeof CURVES;

/** With `"terms"` and `"equation"` the visitor writes the formula. With the others the page does. */
export type Shape = "line" | "polynomial" | "smooth" | "seasons" | CurveName | "terms" | "equation";

export type Method = "squares" | "huber" | "bisquare" | "median" | "binomial" | "poisson";

export interface Variable {
  readonly name: string;
  readonly role: "number" | "log" | "category";
}

export interface Choice {
  readonly y: Variable;
  readonly predictors: readonly Variable[];
  /** Whether each category has a curve of its own, and not only a height. */
  readonly separate: boolean;
  readonly shape: Shape;
  readonly degree: number;
  /** In days, for dates. */
  readonly period: number;
  readonly method: Method;
  /** A column, or "" for none. */
  readonly weights: string;
  readonly formula: string;
  /** Whether the splines of the visitor's own formula are smoothed. */
  readonly smoothed: boolean;
  /** As typed: "k = 1, c = 0". */
  readonly start: string;
}

/** The visitor's own formula, as it would be if they took over the one that the page wrote. */
export type Draft = Pick<Choice, "shape" | "formula" | "smoothed" | "start">;

export const DEFAULTS: Omit<Choice, "y" | "predictors"> = {
  separate: false,
  shape: "line",
  degree: 2,
  period: 365.25,
  method: "squares",
  weights: "",
  formula: "",
  smoothed: false,
  start: "",
};

export const isCurve = (shape: string): shape is CurveName => Object.hasOwn(CURVES, shape);

export const isTyped = (shape: Shape): boolean => shape === "terms" || shape === "equation";

export const hasSpline = (formula: string): boolean => /\b[bn]s\s*\(/.test(formula);

/** The predictors that are not categories. */
export const numbersIn = ({ predictors }: Choice): Variable[] =>
  predictors.filter(({ role }) => role !== "category");

export const variableFor = (name: string, { numeric }: Header): Variable => ({
  name,
  role: numeric.includes(name) ? "number" : "category",
});

/** The name of a column that counts the rows, and so makes a poor guess at x or y. */
const INDEX = /^(#|id|index|row|unnamed: 0)$/i;

/** An earlier choice if the file has its columns. Otherwise a line through the first two columns of numbers, with any date as x. */
export function firstChoice(header: Header, earlier: Partial<Choice> = {}): Choice {
  const { names, numeric, dates } = header;
  if (names.length < 2)
    throw new Refusal(
      `A fit needs two named columns, and this file has ${names.length === 1 ? "only one" : "none"}.`,
      [],
      true,
    );
  const { y, predictors, weights } = earlier;
  const has = (name: string): boolean => names.includes(name);
  if (
    y &&
    predictors &&
    [y, ...predictors].every(({ name }) => has(name)) &&
    (!weights || has(weights))
  )
    return { ...DEFAULTS, ...earlier, y, predictors };

  const measured = numeric.filter((name) => !INDEX.test(name) && !dates.includes(name));
  const telling = [...dates.slice(0, 1), ...measured];
  const [first, second] = new Set([...(telling.length > 1 ? telling : numeric), ...names]);
  const [x, response] =
    numeric.length === 1 && dates.length === 0 ? [second, first] : [first, second];
  return {
    ...DEFAULTS,
    method: numeric.includes(response) ? "squares" : "binomial",
    y: variableFor(response, header),
    predictors: [variableFor(x, header)],
  };
}
