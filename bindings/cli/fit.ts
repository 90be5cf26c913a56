import { stat, writeFile } from "node:fs/promises";
import type { ColumnRequest, Dialect } from "../files/csv/index.js";
import {
  Accumulator,
  categorical,
  concat,
  type Fit,
  on,
  polynomial,
  affine,
  summary,
} from "../index.js";
import { fileError, named, withColumns } from "./input.js";

export interface FitFlags extends Dialect {
  readonly y?: string[];
  readonly x?: string[];
  readonly factor?: string[];
  readonly degree?: number;
  readonly weights?: string;
  readonly ridge?: number | "gcv";
  readonly json?: boolean;
  readonly save?: string;
}

export async function fitFile(path: string, flags: FitFlags): Promise<void> {
  const { degree = 1, weights, ridge, save } = flags;
  const [y, factors] = [[...new Set(flags.y)], [...new Set(flags.factor)]];
  const x = [...new Set(flags.x)].filter((name) => !factors.includes(name));
  if (y.length === 0) throw new Error("say what to explain with --y COLUMN. See gramfit --help.");
  if (x.length + factors.length === 0)
    throw new Error(
      "name the predictors with --x COLUMNS or --factor COLUMNS. See gramfit --help.",
    );
  if (save !== undefined && (await isSameFile(path, save)))
    throw new Error(`--save would overwrite the data in ${path}`);

  const basis = concat(
    on(x, degree === 1 ? affine() : polynomial(degree)),
    ...factors.map((name) => on(name, categorical())),
  );
  const accumulator = new Accumulator({ basis, outputs: y.length, missing: "omit", ridge });
  const kinds = {
    number: [...y, ...x],
    level: factors,
    weight: weights === undefined ? [] : [weights],
  };
  const requests = Object.entries(kinds).flatMap(([kind, names]) =>
    names.map((name) => ({ name, kind }) as ColumnRequest),
  );

  const dates = await withColumns(
    path,
    requests,
    { ...flags, progress: true },
    async (batches, table) => {
      let rows = 0;
      for await (const columns of batches) {
        const numbers = columns as Float64Array[];
        const weighting = weights === undefined ? {} : { weights: numbers[numbers.length - 1] };
        accumulator.add(
          named([...x, ...factors], columns.slice(y.length)),
          named(y, numbers),
          weighting,
        );
        rows += columns[0].length;
      }
      if (rows === 0) throw new Error("the file has no rows below its header");
      return table.dates;
    },
  ).catch((error: Error) => {
    if (error.message.endsWith("is not a number or an ISO date"))
      error.message += ". A column of categories goes under --factor.";
    throw error;
  });

  const model: Fit = accumulator.solve();
  console.log(flags.json ? JSON.stringify(describe(model)) : format(model, dates));
  if (save === undefined) return;
  await writeFile(save, `${JSON.stringify({ ...model.toJSON(), dates })}\n`).catch((error) =>
    Promise.reject(fileError("write", save, error)),
  );
}

async function isSameFile(first: string, second: string): Promise<boolean> {
  const [a, b] = await Promise.all(
    [first, second].map((path) => stat(path, { bigint: true }).catch(() => null)),
  );
  return a !== null && b !== null && a.dev === b.dev && a.ino === b.ino;
}

function format(model: Fit, dates: readonly string[]): string {
  const notes = [
    ...model.predictors.flatMap(({ name, levels }) =>
      levels ? `Reference level of ${name}: ${JSON.stringify(levels[0])}` : [],
    ),
    ...dates.map((name) => `Dates in ${name} count as milliseconds since 1970, in UTC`),
  ];
  return [String(summary(model)), ...notes].join("\n");
}

/** For several outputs, a value for each term becomes a row with one for each output. NaN becomes null. */
function describe(model: Fit): object {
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
