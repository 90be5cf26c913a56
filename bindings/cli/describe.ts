// A fit as the command prints it.

import type { Convention } from "../files/node.js";
import { type Fit, summary } from "../index.js";

export function format(model: Fit, conventions: ReadonlyMap<string, Convention>): string {
  const notes = [
    ...model.predictors.flatMap(({ name, levels }) =>
      levels ? `Reference level of ${name}: ${JSON.stringify(levels[0])}` : [],
    ),
    ...[...conventions].flatMap(([name, { unit }]) =>
      unit ? `${name} is in ${JSON.stringify(unit)}` : [],
    ),
    ...[...conventions].flatMap(([name, { dates }]) =>
      dates ? `Dates in ${name} count as milliseconds since 1970, in UTC` : [],
    ),
  ];
  return [String(summary(model)), ...notes].join("\n");
}

/** For several outputs, a value for each term becomes a row with one for each output. NaN becomes null. */
export function describe(model: Fit): object {
  const table = summary(model);
  const q = model.outputs.length;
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
  };
}
