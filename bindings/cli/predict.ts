import { once } from "node:events";
import { readFile } from "node:fs/promises";
import Papa from "papaparse";
import type { Cells, ColumnRequest, Dialect } from "../files/csv/index.js";
import { Fit } from "../index.js";
import { fileError, named, withColumns } from "./input.js";

/** `dates` lists the columns that held dates, if the model says. */
async function readModel(path: string): Promise<{ model: Fit; dates?: string[] }> {
  const bytes = await readFile(path).catch((error) =>
    Promise.reject(fileError("read", path, error)),
  );
  try {
    const json = JSON.parse(new TextDecoder().decode(bytes));
    return { model: Fit.fromJSON(json), dates: json.dates };
  } catch (error) {
    const reason = error instanceof SyntaxError ? "it is not JSON" : (error as Error).message;
    throw new Error(`${path} is not a model that --save wrote: ${reason}`, { cause: error });
  }
}

async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** A line for each row, with NA where a predictor is missing or the model cannot say. */
function linesFor(model: Fit, columns: Cells): string {
  const q = model.outputs.length;
  const complete = Array.from(columns[0], (_, i) =>
    columns.every((column) => column[i] !== null && !Number.isNaN(column[i])),
  );
  const present = columns.map(
    (column) => Array.from<unknown>(column).filter((_, i) => complete[i]) as number[],
  );
  const values = model.predict(
    named(
      model.predictors.map(({ name }) => name),
      present,
    ),
  );
  let at = 0;
  return complete
    .map(
      (has) =>
        `${has ? Array.from(values.subarray(at, (at += q)), (value) => (Number.isNaN(value) ? "NA" : value)).join() : Array(q).fill("NA").join()}\n`,
    )
    .join("");
}

export async function predictFile(
  modelPath: string,
  path: string,
  dialect: Dialect,
): Promise<void> {
  const { model, dates } = await readModel(modelPath);
  const requests = model.predictors.map(({ name, levels }): ColumnRequest => ({
    name,
    kind: levels ? "level" : "number",
    levels,
    dates: dates?.includes(name),
  }));
  if (requests.length === 0) throw new Error(`the model in ${modelPath} has no predictors`);
  // A spreadsheet must not take a name for a formula.
  let header = `${Papa.unparse([model.outputs], { escapeFormulae: true })}\n`;
  await withColumns(
    path,
    requests,
    { totals: "keep", ...dialect, progress: !process.stdout.isTTY },
    async (batches) => {
      for await (const columns of batches) {
        await print(header + linesFor(model, columns));
        header = "";
      }
    },
  );
  await print(header);
}
