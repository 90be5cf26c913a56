// From the visitor's choice to the arguments of a fit.

import { formulaColumns } from "gramfit";
import type { Header } from "../protocol.js";
import { checkPickers } from "./checks.js";
import {
  type Choice,
  type CurveName,
  hasSpline,
  isCurve,
  isTyped,
  type Method,
  numbersIn,
  type Variable,
} from "./choice.js";
import { quoteName } from "./names.js";
import { DAY, type Profile, profileOf } from "./profile.js";
import { Refusal } from "./refusal.js";

export type ColumnUse = { readonly name: string; readonly kind: "number" | "level" | "auto" };

export interface Model {
  readonly formula: string;
  readonly columns: readonly ColumnUse[];
  readonly kind: "linear" | "smooth" | "nonlinear" | CurveName;
  readonly start: Readonly<Record<string, number>>;
  readonly method: Method;
  readonly weights: string;
}

/** A smooth curve has at most so many terms. Its penalty decides how many of them it uses. */
const SPLINE_TERMS = 40;

function usesOfFormula({ formula, shape, start }: Choice, { names }: Header): ColumnUse[] {
  const options = { columns: names, ...(shape === "equation" && { start: readStart(start) }) };
  return formulaColumns(formula, options).map(({ name, role }) => ({
    name,
    kind: role === "value" ? "auto" : "level",
  }));
}

/** The response's come first. */
export function columnsFor(choice: Choice, header: Header): ColumnUse[] {
  const uses: ColumnUse[] = isTyped(choice.shape)
    ? usesOfFormula(choice, header)
    : [choice.y, ...choice.predictors].map(({ name, role }) => ({
        name,
        kind: role === "category" ? "level" : "number",
      }));
  if (choice.weights) uses.push({ name: choice.weights, kind: "number" });
  return uses.filter(({ name }, k) => uses.findIndex((use) => use.name === name) === k);
}

export const spell = ({ name, role }: Variable): string =>
  role === "log" ? `log(${quoteName(name)})` : quoteName(name);

/** Plain powers are easier to read, but cancel if there are many or zero is far from the data. */
function polynomial(variable: Variable, { low, high }: Profile, degree: number): string {
  const x = spell(variable);
  const [from, to] = variable.role === "log" ? [Math.log(low), Math.log(high)] : [low, high];
  if (degree === 1) return x;
  const plain = degree <= 4 && Math.max(-from, to) <= 2 * (to - from);
  return `poly(${x}, ${degree}${plain ? ", raw = TRUE" : ""})`;
}

function termsOf(variable: Variable, profile: Profile, first: boolean, choice: Choice): string[] {
  const { shape, degree, period } = choice;
  const x = spell(variable);
  if (shape === "polynomial")
    return [polynomial(variable, profile, Math.max(1, Math.min(degree, profile.distinct - 1)))];
  if (shape === "smooth" && profile.distinct > 3)
    return [`ns(${x}, df = ${Math.min(SPLINE_TERMS, Math.max(3, profile.distinct >> 1))})`];
  if (shape !== "seasons" || !first) return [x];
  const length = profile.kind === "date" ? `${period} * ${DAY}` : period;
  return [polynomial(variable, profile, degree), `fourier(${x}, ${length}, 2)`];
}

/** A category of two levels counts as 1 for the later, such as "yes" or "true". */
function writeResponse(y: Variable, { distinct, levels }: Profile): string {
  if (y.role !== "category") return spell(y);
  if (levels) return `as.numeric(${spell(y)} == ${JSON.stringify(levels[1])})`;
  throw new Refusal(
    `${y.name} is not a yes or no: it has ${distinct === 1 ? "only one value" : "more than two values"}. Choose a column of numbers as the response.`,
    [{ label: "Read it as numbers", choice: { y: { ...y, role: "number" }, method: "squares" } }],
  );
}

function writeFormula(choice: Choice, { numeric }: Header, profiles: readonly Profile[]): string {
  const numbers = numbersIn(choice).flatMap((variable, k) =>
    termsOf(variable, profileOf(variable.name, profiles), k === 0, choice),
  );
  const categories = choice.predictors
    .filter(({ role }) => role === "category")
    .map((own) => (numeric.includes(own.name) ? `factor(${spell(own)})` : spell(own)));
  const sum = (terms: string[]): string => (terms.length > 1 ? `(${terms.join(" + ")})` : terms[0]);
  const right =
    choice.separate && numbers.length > 0 && categories.length > 0
      ? `${sum(numbers)} * ${sum(categories)}`
      : [...numbers, ...categories].join(" + ");
  return `${writeResponse(choice.y, profileOf(choice.y.name, profiles))} ~ ${right}`;
}

function readStart(text: string): Record<string, number> {
  const pairs = text.split(/[,;]/).filter((pair) => pair.trim() !== "");
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value] = /^\s*([^\s=:]+)\s*[=:]\s*(\S+)\s*$/.exec(pair) ?? [];
      if (Number.isFinite(Number(value))) return [name, Number(value)];
      throw new Refusal(`“${pair.trim()}” is not a first guess. Write them as in k = 0.5, c = 10.`);
    }),
  );
}

function checkMethod({ kind, method }: Model): void {
  const robust = method === "huber" || method === "bisquare";
  const offers = [{ label: "Use least squares", choice: { method: "squares" } }] as const;
  if (kind === "smooth" && (robust || method === "median"))
    throw new Refusal("A smooth curve cannot be fitted by a robust method or the median.", offers);
  if (kind !== "linear" && kind !== "smooth" && !robust && method !== "squares")
    throw new Refusal("This curve can be fitted only by least squares or a robust method.", offers);
}

function kindOf({ shape, smoothed }: Choice, formula: string): Model["kind"] {
  if (isCurve(shape)) return shape;
  if (shape === "equation") return "nonlinear";
  const wanted = shape === "terms" ? smoothed : shape === "smooth";
  return wanted && hasSpline(formula) ? "smooth" : "linear";
}

export function modelFor(choice: Choice, header: Header, profiles: readonly Profile[]): Model {
  const { shape, method, weights } = choice;
  if (!isTyped(shape)) checkPickers(choice, header, profiles);
  const formula = isTyped(shape) ? choice.formula : writeFormula(choice, header, profiles);
  const model = {
    formula,
    columns: columnsFor(choice, header),
    kind: kindOf(choice, formula),
    start: shape === "equation" ? readStart(choice.start) : {},
    method,
    weights,
  };
  checkMethod(model);
  return model;
}
