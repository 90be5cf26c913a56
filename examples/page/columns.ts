import { type Cells, type FileOptions, openFiles, type Table } from "gramfit/files";
import type { Job } from "./job.js";
import type { Reading } from "./protocol.js";

function open(file: Blob, options: FileOptions, job: Job): Promise<Table> {
  return openFiles(file, {
    ...options,
    onProgress: ({ bytes }) => job.step("Reading the file", bytes / file.size),
  });
}

export async function numericColumns(
  file: Blob,
  reading: Reading,
  job: Job,
): Promise<readonly string[]> {
  const table = await open(file, reading, job);
  await table.close();
  return table.numeric;
}

/** The page plots doubles, so an integer too long for one is rounded. */
const toDoubles = (column: Cells[number]): Float64Array =>
  Array.isArray(column) ? Float64Array.from(column, (value) => Number(value ?? NaN)) : column;

/** The complete rows of two columns. */
export interface Points {
  readonly x: Float64Array;
  readonly y: Float64Array;
  readonly omitted: number;
  /** Whether x holds dates. */
  readonly dates: boolean;
}

export async function readPoints(
  file: Blob,
  reading: Reading,
  names: readonly [string, string],
  job: Job,
): Promise<Points> {
  const table = await open(file, { ...reading, expect: names }, job);
  const batches: Float64Array[][] = [];
  for await (const columns of table.read(names.map((name) => ({ name, kind: "number" }))))
    batches.push(columns.map(toDoubles));

  const rows = batches.reduce((sum, [{ length }]) => sum + length, 0);
  const [x, y] = [new Float64Array(rows), new Float64Array(rows)];
  let kept = 0;
  for (const [xs, ys] of batches) {
    for (let i = 0; i < xs.length; i++) {
      if (Number.isNaN(xs[i]) || Number.isNaN(ys[i])) continue;
      x[kept] = xs[i];
      y[kept++] = ys[i];
    }
  }
  if (kept === 0) throw new Error("No row has a value in both columns.");
  return {
    x: x.subarray(0, kept),
    y: y.subarray(0, kept),
    omitted: rows - kept,
    dates: table.dates.includes(names[0]),
  };
}
