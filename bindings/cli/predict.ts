import { formatCsv } from "../files/csv/format.js";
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
import { inRowsOfFiles } from "../files/positions.js";
import { named } from "../files/selection.js";
import { type Fit, intervals } from "../index.js";
import { addFileFlags, FILES } from "./file-flags.js";
import { type FileFlags, sourcesOf, withProgress } from "./input.js";
import { type Command, Option } from "./libraries.js";
import { readModel, type SavedModel } from "./model.js";
import { checkOutputs, numberCell, print, warn } from "./output.js";
import { choice, names, share } from "./values.js";

export interface PredictFlags extends FileFlags {
  readonly keep?: string[];
  readonly intervals?: boolean;
  readonly level?: number;
  readonly derivative?: string[];
  readonly type?: "response" | "link";
}

const BOUNDS = {
  confidenceLower: "_confidence_lower",
  confidenceUpper: "_confidence_upper",
  predictionLower: "_prediction_lower",
  predictionUpper: "_prediction_upper",
} as const;

/** The n×q arrays to print, each with the ending of its columns' names. */
function evaluate(fit: Fit, columns: Cells, flags: PredictFlags): [string, Float64Array][] {
  const { type, level } = flags;
  const x = named(
    fit.predictors.map(({ name }) => name),
    columns,
  );
  const scale = type === "link" ? "_link" : "";
  if (flags.derivative) {
    const orders = new Map<string, number>();
    for (const name of flags.derivative) orders.set(name, (orders.get(name) ?? 0) + 1);
    const derivative = Object.fromEntries(orders);
    return [[`${scale}_derivative`, fit.predict(x, { derivative, type })]];
  }
  if (!flags.intervals) return [[scale, fit.predict(x, { type })]];
  const found = intervals(fit, x, { level, type });
  const bounds = Object.entries(BOUNDS).flatMap(([field, ending]): [string, Float64Array][] => {
    const values = found[field as keyof typeof BOUNDS];
    return values ? [[scale + ending, values]] : [];
  });
  return [[scale, found.fit], ...bounds];
}

/** A row for each row, with NA where a predictor is missing or the model cannot say. */
function rowsFor(
  { fit, omits }: SavedModel,
  columns: Cells,
  kept: Cells,
  flags: PredictFlags,
): string[][] {
  const q = fit.outputs.length;
  // A formula may have a use for a missing value, as in is.na(x).
  const complete = Array.from(
    columns[0],
    (_, i) => omits || columns.every((column) => column[i] !== null && !Number.isNaN(column[i])),
  );
  const present = columns.map((column) => column.filter((_, i) => complete[i]));
  const arrays = evaluate(fit, present, flags).map(([, values]) => values);
  let next = 0;
  return complete.map((has, i) => {
    const row = kept.map((column) => String(column[i] ?? ""));
    for (let output = 0; output < q; output++) {
      for (const values of arrays) row.push(numberCell(has ? values[next * q + output] : NaN));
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

async function predictFiles(
  modelPath: string,
  paths: string[],
  flags: PredictFlags,
): Promise<void> {
  const { keep = [] } = flags;
  await checkOutputs([modelPath, ...paths]);
  const model = await readModel(modelPath);
  const { fit, meaning, layout } = model;
  const p = fit.predictors.length;
  if (p === 0) throw new Error(`the model in ${modelPath} has no predictors`);
  const requests: ColumnRequest[] = [
    ...model.requests,
    ...keep.map((name) => ({ name, kind: "text" as const })),
  ];

  const endings = evaluate(
    fit,
    fit.predictors.map(() => []),
    flags,
  ).map(([ending]) => ending);
  for (const { name, dates } of model.requests)
    if (dates && flags.derivative?.includes(name))
      warn(`the derivative along ${name} is per millisecond`);
  // The header waits for the first rows, so that a file which is refused at once prints nothing.
  let header = formatCsv([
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
      let before = 0;
      for await (const columns of table.read(requests, { emptyRows: "keep" })) {
        try {
          await print(
            header + formatCsv(rowsFor(model, columns.slice(0, p), columns.slice(p), flags)),
          );
        } catch (error) {
          throw inRowsOfFiles(error, before);
        }
        [header, before] = ["", before + columns[0].length];
      }
    },
  );
  await print(header);
}

export function addPredictCommand(program: Command): void {
  const command = program
    .command("predict")
    .description("apply a saved model, and print a CSV row of predictions for each row")
    .argument("<model>", "a file that --save wrote")
    .argument("<files...>", FILES)
    .option("--keep <columns>", "columns to copy in front of the predictions", names)
    .option("--intervals", "add confidence and prediction bounds")
    .addOption(
      new Option("--level <share>", "of those bounds (default: 0.95)")
        .argParser(share)
        .implies({ intervals: true }),
    )
    .addOption(
      new Option(
        "--derivative <columns>",
        "print the slope along a predictor; x,x for the second derivative",
      )
        .argParser(names)
        .conflicts(["intervals", "level"]),
    )
    .addOption(
      choice("--type <scale>", "link gives a family's linear predictor", ["response", "link"]),
    );
  addFileFlags(command).action(predictFiles);
}
