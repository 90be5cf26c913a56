// The model's values: at one point in words, and at every row as CSV.

import { formatCsv } from "gramfit/csv";
import { type DataFrame, type Fit, type Intervals, intervals, type NewRows } from "gramfit";
import { TableError } from "gramfit/files";
import { amount, date } from "../format.js";
import { isTyped } from "../model/choice.js";
import { quoteName } from "../model/names.js";
import type { Point } from "../protocol.js";
import type { Study } from "./fitting.js";
import type { Job } from "./job.js";
import { type Column, type Data, datesIn, frameOf, isMissing, type Rows } from "./rows.js";
import { namesIn, openSource } from "./source.js";

/** A level that occurs only in rows that were left out is unknown to the model, so it becomes a missing value. */
export function predictable(
  { predictors }: Fit<number>,
  { data, profiles }: Omit<Rows, "rows">,
): DataFrame {
  const known = predictors.flatMap(({ name, levels }) => {
    const set = new Set<unknown>(levels);
    const isKnown = (cell: unknown): boolean => set.has(cell) || isMissing(cell);
    if (!levels || data[name].every(isKnown)) return [];
    return [[name, Array.from<unknown>(data[name]).map((cell) => (set.has(cell) ? cell : null))]];
  });
  return frameOf({ data: { ...data, ...Object.fromEntries(known) }, profiles });
}

/** The column that the left side is, or is the logarithm of. */
function responseOf({ fit, profiles }: Study): { name: string; logged: boolean } | undefined {
  const [output] = fit.outputs;
  const found = profiles.find(({ name }) => [name, `log(${quoteName(name)})`].includes(output));
  return found && { name: found.name, logged: found.name !== output };
}

/** Absorbed effects have no variances, and so no intervals. */
const estimate = (fit: Fit<number>, rows: NewRows): Pick<Intervals, "fit"> & Partial<Intervals> =>
  Object.keys(fit.effects).length > 0 ? { fit: fit.predict(rows) } : intervals(fit, rows);

/** What the pickers' model of a yes or no predicts. */
function chanceOf({ choice: { y, shape }, profiles: [{ levels }] }: Study): string | undefined {
  return y.role === "category" && !isTyped(shape)
    ? `The chance that ${y.name} is ${levels?.[1]}`
    : undefined;
}

export function predictInWords(study: Study, point: Point): string {
  const found = estimate(study.fit, [point]);
  if (Number.isNaN(found.fit[0])) return "The data say nothing about this combination.";
  const { name, logged } = responseOf(study) ?? { name: study.fit.outputs[0], logged: false };
  const dated = !logged && datesIn(study.profiles).includes(name);
  const show = ([value]: Float64Array): string =>
    dated ? date(1000 * Math.round(value / 1000)) : amount(logged ? Math.exp(value) : value, 6);
  const between = (lower?: Float64Array, upper?: Float64Array): string | undefined =>
    lower && upper && !Number.isNaN(lower[0])
      ? `between ${show(lower)} and ${show(upper)}`
      : undefined;
  const curve = between(found.confidenceLower, found.confidenceUpper);
  const fresh = between(found.predictionLower, found.predictionUpper);
  const outside = study.profiles.find(
    ({ name, kind, low, high }) =>
      kind !== "words" && (Number(point[name]) < low || Number(point[name]) > high),
  );
  return [
    `${chanceOf(study) ?? name} = ${show(found.fit)}.`,
    curve &&
      `With 95% confidence the curve is ${curve}${fresh ? `, and a new value ${fresh}` : ""}.`,
    outside && `This ${outside.name} is outside the data, where the model may not hold.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The columns that are added to the file's own. */
function addedColumns(study: Study, data: Data): [string, Float64Array][] {
  const found = estimate(study.fit, predictable(study.fit, { ...study, data }));
  const response = responseOf(study);
  const observed = (row: number, { name, logged }: NonNullable<typeof response>): number =>
    (logged ? Math.log : Number)(Number(data[name][row] ?? NaN));
  const columns = {
    fitted: found.fit,
    residual: response && found.fit.map((value, row) => observed(row, response) - value),
    confidence_lower: found.confidenceLower,
    confidence_upper: found.confidenceUpper,
    prediction_lower: found.predictionLower,
    prediction_upper: found.predictionUpper,
  };
  return Object.entries(columns).flatMap(([ending, values]) =>
    values ? [[`${study.fit.outputs[0]}_${ending}`, values]] : [],
  );
}

async function writeRows(study: Study, job: Job, whole: boolean): Promise<Blob> {
  const table = await openSource(study.source, job, "Writing the predictions");
  const used = study.model.columns;
  const names = new Set([...(whole ? namesIn(table) : []), ...used.map(({ name }) => name)]);
  const requests = [...names].map(
    (name) => used.find((own) => own.name === name) ?? { name, kind: "text" as const },
  );
  const dates = datesIn(study.profiles);
  const parts: Blob[] = [];
  for await (const cells of table.read(requests)) {
    if (cells[0].length === 0) continue;
    const own = requests.map(({ name }, k): [string, Column] => [name, cells[k]]);
    const columns = [...own, ...addedColumns(study, Object.fromEntries(own))];
    if (parts.length === 0)
      parts.push(new Blob(["\ufeff", formatCsv([columns.map(([name]) => name)])]));
    const texts = columns.map(([name, column]) => {
      const write = dates.includes(name) ? (cell: unknown) => date(Number(cell)) : String;
      return Array.from<unknown, string>(column, (cell) => (isMissing(cell) ? "" : write(cell)));
    });
    parts.push(new Blob([formatCsv(texts[0].map((_, row) => texts.map((column) => column[row])))]));
  }
  return new Blob(parts, { type: "text/csv" });
}

/** The file's rows with their predictions. If a column that the model does not use cannot be read, only those that it does. */
export const writePredictions = (study: Study, job: Job): Promise<Blob> =>
  writeRows(study, job, true).catch((error) =>
    error instanceof TableError ? writeRows(study, job, false) : Promise.reject(error),
  );
