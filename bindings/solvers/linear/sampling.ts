// The statistics of the columns, from all the rows or from a sample.

import { tabulate } from "../../core/numbers.js";
import type { Design } from "../../design/design.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import { ask, type Task } from "../../passes/pass.js";
import { samplePass } from "../../passes/sample.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { Reading, Span } from "../../passes/tiles/reader.js";

export function* gatherStatistics(reading?: Reading): Task<DataStatistics> {
  return (yield* ask(statisticsPass, null, reading)).state;
}

/** Quantiles come from a sample beyond about this many rows, so that memory does not grow with n. */
const QUANTILE_ROWS = 2 ** 17;

/** Or beyond this many for each term, if that is more. */
const ROWS_PER_TERM = 128;

/** The statistics of all the rows, with samples for the bases that want quantiles. */
export function* learn(design: Design, rows: number): Task<DataStatistics> {
  return yield* withSamples(design, rows, yield* gatherStatistics());
}

export function* withSamples(
  design: Design,
  rows: number,
  statistics: DataStatistics,
): Task<DataStatistics> {
  if (!design.inputs.some(({ learns }) => learns === "quantiles")) return statistics;
  let samples: number[][][] = [];
  // Rows without weight do not count, so a sample that meets too many of them is widened.
  const enough = Math.max(QUANTILE_ROWS, ROWS_PER_TERM * design.terms.length);
  for (let size = enough / 2, found = 0; found < enough / 4; size *= 4) {
    const spans: Span[] = rows > 2 * size ? sample(rows, size, enough / 64) : [[0, rows]];
    samples = (yield* ask(samplePass, null, { spans })).state;
    found = rows > 2 * size ? Math.max(...samples.flat().map(({ length }) => length)) : Infinity;
  }
  const inputs = statistics.inputs.map((columns, e) =>
    columns.map((stats, k) => ({ ...stats, sample: Float64Array.from(samples[e][k]).sort() })),
  );
  return { ...statistics, inputs };
}

/** Short runs of rows from the first to the last, unevenly spaced so as not to keep step with a period. */
export function sample(rows: number, size: number, runs: number): Span[] {
  const length = Math.ceil(size / runs);
  return tabulate(runs, (k) => {
    const jitter = k === runs - 1 ? 0 : ((k * Math.SQRT2) % 1) / 2;
    const start = Math.floor(((rows - length) * (k + jitter)) / (runs - 1));
    return [start, start + length];
  });
}

/** The fault to report is the first in the data, which a sample or a tentative pass may have skipped. */
export function* firstFault<T>(task: Task<T>): Task<T> {
  try {
    return yield* task;
  } catch (error) {
    if (error instanceof RangeError || error instanceof TypeError) yield* gatherStatistics();
    throw error;
  }
}
