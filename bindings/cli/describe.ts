// A fit as the command prints it.

import type { Fitted } from "../files/fit.js";
import { isNonlinear } from "../files/options.js";
import { anova, equation, type Fit, summary } from "../index.js";
import { summaryInUnits } from "../present/index.js";
import { curveInWords, inMilliseconds, type Per, spansFor } from "./dates.js";
import { type ModelFlags, modelOptions } from "./model-flags.js";

export interface ReportFlags extends ModelFlags {
  readonly equation?: boolean;
  readonly anova?: boolean;
  readonly per?: Per;
}

const equations = (model: Fit): string[] =>
  model.outputs.map((_, output) => equation(model, { output }));

export function format(
  model: Fit,
  { conventions, spans: found }: Pick<Fitted, "conventions" | "spans">,
  flags: ReportFlags,
): string {
  const spans = spansFor(found, flags.per);
  const dated = model.predictors.flatMap(({ name, levels }) =>
    !levels && Object.hasOwn(spans, name) ? name : [],
  );
  // A parameter's name does not tell its unit.
  const converted = isNonlinear(modelOptions(flags)) ? [] : dated;
  const absorbed = Object.keys(model.effects);
  const notes = [
    ...Object.keys(found)
      .filter((name) => !converted.includes(name))
      .map(inMilliseconds),
    ...(flags.curve && dated.length > 0
      ? curveInWords(model, spans[dated[0]], flags.per !== undefined)
      : []),
    ...model.predictors.flatMap(({ name, levels }) =>
      levels && !absorbed.includes(name) && !model.terms.includes(`${name}=${levels[0]}`)
        ? `Reference level of ${name}: ${JSON.stringify(levels[0])}`
        : [],
    ),
    ...[...conventions].flatMap(([name, { unit }]) =>
      unit ? `${name} is in ${JSON.stringify(unit)}` : [],
    ),
  ];
  const paragraphs = [[summaryInUnits(model, converted.length > 0 ? spans : {}), ...notes]];
  if (flags.anova) paragraphs.push([String(anova(model))]);
  if (flags.equation) {
    paragraphs.push([
      ...equations(model).map((text, k) => `${model.outputs[k]} = ${text}`),
      ...(converted.length > 0 ? ["In the equation, dates count as milliseconds since 1970"] : []),
    ]);
  }
  return paragraphs.map((lines) => lines.join("\n")).join("\n\n");
}

/** With arrays in place of typed ones, which JSON would write as objects. */
const plain = (source: object): object =>
  Object.fromEntries(
    Object.entries(source).map(([key, own]) => [key, own instanceof Float64Array ? [...own] : own]),
  );

/** For several outputs, a value for each term becomes a row with one for each output. NaN becomes null. */
export function describe(model: Fit, flags: ReportFlags = {}): object {
  const table = summary(model);
  const q = model.coefficients.length / model.terms.length;
  const effects = Object.entries(model.effects);
  const perTerm = (values: Float64Array): unknown[] =>
    model.terms.map((_, k) => (q === 1 ? values[k] : [...values.subarray(k * q, (k + 1) * q)]));
  const fields = <S, K extends keyof S>(
    source: S,
    keys: K[],
    convert: (value: S[K]) => unknown = (value) => value,
  ): object => Object.fromEntries(keys.map((key) => [key, convert(source[key])]));
  const perOutput = (value: number | Float64Array): unknown =>
    typeof value === "number" ? value : [...value];
  return {
    ...fields(model, ["terms", "outputs", "predictors"]),
    ...fields(
      table,
      [
        "coefficients",
        "standardErrors",
        "tValues",
        "pValues",
        "confidenceLower",
        "confidenceUpper",
      ],
      perTerm,
    ),
    ...fields(model, [
      "observations",
      "omitted",
      "rank",
      "aliased",
      "residualDegreesOfFreedom",
      "ridge",
      "effectiveDegreesOfFreedom",
    ]),
    ...fields(model, ["residualSumOfSquares", "residualStandardDeviation"], perOutput),
    ...fields(
      table,
      ["rSquared", "adjustedRSquared", "fStatistic", "fPValue", "aic", "bic"],
      perOutput,
    ),
    // JSON leaves out those that this kind of fit does not have.
    ...fields(model, [
      "objective",
      "scale",
      "deviance",
      "nullDeviance",
      "dispersion",
      "logLikelihood",
    ]),
    ...fields(model, [
      "lambda",
      "lambdas",
      "iterations",
      "active",
      "activeConstraints",
      "separated",
    ]),
    ...(table.estimator !== "classical" && fields(table, ["estimator", "clusters"])),
    ...(effects.length > 0 && {
      effects: Object.fromEntries(effects.map(([name, own]) => [name, plain(own)])),
    }),
    ...(flags.anova && { anova: plain(anova(model)) }),
    ...(flags.equation && { equations: equations(model) }),
  };
}
