import { type Dialect, openTable } from "gramfit/csv";
import type { Job } from "./job.js";

const CHUNK = 2 ** 17;

async function* bytesOf(file: Blob, job: Job): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < file.size; at += CHUNK) {
    await job.step("Reading the file", at / file.size);
    yield new Uint8Array(await file.slice(at, at + CHUNK).arrayBuffer());
  }
}

export async function numericColumns(file: Blob, dialect: Dialect, job: Job): Promise<string[]> {
  return (await openTable(bytesOf(file, job), dialect)).numeric;
}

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
  dialect: Dialect,
  names: readonly [string, string],
  job: Job,
): Promise<Points> {
  const table = await openTable(bytesOf(file, job), { ...dialect, expect: names });
  const batches: Float64Array[][] = [];
  for await (const columns of table.read(names.map((name) => ({ name, kind: "number" }))))
    batches.push(columns as Float64Array[]);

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
