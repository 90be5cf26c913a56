import Papa from "papaparse";
import { named } from "../files/fit.js";
import { findColumn } from "../files/names.js";
import {
  type Cells,
  type ColumnRequest,
  type FileOptions,
  openFiles,
  type Table,
  TableError,
} from "../files/node.js";
import { platform } from "../files/node-platform.js";
import { sizeOfSources } from "../files/open.js";
import { type Fit, intervals } from "../index.js";
import { type FileFlags, sourcesOf, withProgress } from "./input.js";
import { readModel } from "./model.js";
import { checkOutputs, print } from "./output.js";

export interface PredictFlags extends FileFlags {
  readonly keep?: string[];
  readonly intervals?: boolean;
  readonly level?: number;
  readonly derivative?: string[];
}

/** What a spreadsheet would take for a formula. A signed number is none. */
const FORMULA = /^(?![+-]\.?\d[\d.,]*(?:e[+-]?\d+)?$)[=+\-@\t\r]/i;

function csv(rows: readonly (readonly string[])[]): string {
  return rows.length > 0
    ? `${Papa.unparse(rows as string[][], { escapeFormulae: FORMULA, newline: "\n" })}\n`
    : "";
}

const BOUNDS = {
  confidenceLower: "_confidence_lower",
  confidenceUpper: "_confidence_upper",
  predictionLower: "_prediction_lower",
  predictionUpper: "_prediction_upper",
} as const;

/** The n×q arrays to print, each with the ending of its columns' names. */
function evaluate(fit: Fit, columns: Cells, flags: PredictFlags): [string, Float64Array][] {
  const x = named(
    fit.predictors.map(({ name }) => name),
    columns,
  );
  if (flags.derivative) {
    const orders = new Map<string, number>();
    for (const name of flags.derivative) orders.set(name, (orders.get(name) ?? 0) + 1);
    return [["_derivative", fit.predict(x, { derivative: Object.fromEntries(orders) })]];
  }
  if (!flags.intervals) return [["", fit.predict(x)]];
  const found = intervals(fit, x, { level: flags.level });
  const bounds = Object.entries(BOUNDS).flatMap(([field, ending]): [string, Float64Array][] => {
    const values = found[field as keyof typeof BOUNDS];
    return values ? [[ending, values]] : [];
  });
  return [["", found.fit], ...bounds];
}

/** A row for each row, with NA where a predictor is missing or the model cannot say. */
function rowsFor(fit: Fit, columns: Cells, kept: Cells, flags: PredictFlags): string[][] {
  const q = fit.outputs.length;
  const complete = Array.from(columns[0], (_, i) =>
    columns.every((column) => column[i] !== null && !Number.isNaN(column[i])),
  );
  const present = columns.map((column) => column.filter((_, i) => complete[i]));
  const arrays = evaluate(fit, present, flags).map(([, values]) => values);
  let next = 0;
  return complete.map((has, i) => {
    const row = kept.map((column) => String(column[i] ?? ""));
    for (let output = 0; output < q; output++) {
      for (const values of arrays) {
        const value = has ? values[next * q + output] : NaN;
        row.push(Number.isNaN(value) ? "NA" : String(value));
      }
    }
    if (has) next++;
    return row;
  });
}

/** The table is looked for where the fit's was, and then as in any file. Standard input allows only one try. */
async function openAsFitted(
  paths: readonly string[],
  layout: FileFlags,
  options: FileOptions,
): Promise<Table> {
  const sources = sourcesOf(paths);
  if (Object.keys(layout).length > 0 && (await sizeOfSources(platform, sources)) !== undefined) {
    let table: Table | undefined;
    try {
      table = await openFiles(sources, { ...layout, ...options });
      for (const name of options.expect ?? []) findColumn(table.names, name);
      return table;
    } catch (error) {
      await table?.close();
      if (!(error instanceof TableError)) throw error;
    }
  }
  return openFiles(sources, options);
}

export async function predictFiles(
  modelPath: string,
  paths: string[],
  flags: PredictFlags,
): Promise<void> {
  const { keep = [] } = flags;
  await checkOutputs([modelPath, ...paths]);
  const { fit, dates, meaning, layout, conventions } = await readModel(modelPath);
  const p = fit.predictors.length;
  if (p === 0) throw new Error(`the model in ${modelPath} has no predictors`);
  const requests: ColumnRequest[] = [
    ...fit.predictors.map(({ name, levels }) => ({
      name,
      kind: levels ? ("level" as const) : ("number" as const),
      levels,
      dates: dates?.includes(name),
      convention: conventions.get(name),
    })),
    ...keep.map((name) => ({ name, kind: "text" as const })),
  ];

  const endings = evaluate(
    fit,
    fit.predictors.map(() => []),
    flags,
  ).map(([ending]) => ending);
  // The header waits for the first rows, so that a file which is refused at once prints nothing.
  let header = csv([
    [...keep, ...fit.outputs.flatMap((name) => endings.map((ending) => name + ending))],
  ]);
  // The two marks in a number are one choice, so stating either replaces both.
  const marks =
    flags.decimal || flags.thousands ? { decimal: undefined, thousands: undefined } : {};
  await withProgress(
    { totals: "keep", ...meaning, ...marks, ...flags },
    !process.stdout.isTTY,
    async (options) => {
      const table = await openAsFitted(paths, layout, {
        ...options,
        expect: requests.map(({ name }) => name),
      });
      for await (const columns of table.read(requests, { emptyRows: "keep" })) {
        await print(header + csv(rowsFor(fit, columns.slice(0, p), columns.slice(p), flags)));
        header = "";
      }
    },
  );
  await print(header);
}
