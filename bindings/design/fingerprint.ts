// Functions cannot be compared or stored, but what they do to made-up rows can. Three fixed rows tell
// callbacks that differ throughout. Many more, across the range of the data, tell those that differ
// only somewhere in it.

import { exponentOf, tabulate } from "../core/numbers.js";
import type { Callback } from "./bases/terms.js";
import type { RowCounts } from "./counts.js";
import type { Design } from "./design.js";
import { rangeOf } from "./preconditioning/column-statistics.js";

export type Range = readonly [low: number, high: number];

export interface Fingerprint {
  /** What the callbacks give for the fixed rows, with NaN where they throw. */
  readonly values: ArrayLike<number>;
  /** For each column that a model with callbacks reads, a range that holds its data, if that is known. */
  readonly ranges: readonly Range[];
  /** For each computed column and each group of probes, a sum with scattered weights and then one of sizes. */
  readonly sums: ArrayLike<number>;
}

/** No probe is an integer, so that a callback which looks rows up in a table gives nothing away. */
const FIXED = [0.3719, -2.2837, 1903.617];

/** Group g is spread over the 8⁻ᵍ of each range that is nearest zero, which suits skewed data too. */
const GROUPS = 8;

/** The ranges to probe. They are rounded outwards, so that they do not repeat any value of the data. */
export function probeRanges(design: Design, { columns }: RowCounts): Range[] {
  if (design.computed === 0 || columns.length === 0) return [];
  return design.sources.map(({ column }) => {
    const own = columns.find(
      ({ argument, name }) => argument === "x" && name === design.predictorNames[column],
    );
    const [low, high] = own ? rangeOf(own.stats) : [0, 1];
    const grid = 2 ** (exponentOf(high / 2 - low / 2) - 3);
    return [(Math.ceil(low / grid) - 1) * grid, (Math.floor(high / grid) + 1) * grid];
  });
}

/** Returns a function from a row to the callback's values, which are NaN if it throws. */
function evaluator(callback: Callback): (entry: (k: number) => number) => number[] {
  const [x, out] = [callback.reads.length, callback.width].map((count) =>
    tabulate(count, () => new Float64Array(1)),
  );
  return (entry) => {
    x.forEach((column, k) => (column[0] = entry(k)));
    for (const column of out) column[0] = 0;
    try {
      callback.evaluate(x, out, 1);
      return out.map((column) => column[0]);
    } catch {
      return out.map(() => NaN);
    }
  };
}

/** Point j of a sequence that fills (0, 1) evenly, and is another for each k. It is the same in every runtime. */
const scattered = (j: number, k: number): number => ((j + 1) * Math.sqrt(4 * k + 2)) % 1;

function sumsOf(callback: Callback, ranges: readonly Range[]): number[] {
  const evaluate = evaluator(callback);
  return tabulate(GROUPS, (group) => {
    const sums = new Array<number>(2 * callback.width).fill(0);
    for (let j = 0; j < (group === 0 ? 1024 : 128); j++) {
      const values = evaluate((k) => {
        const [low, high] = ranges[k];
        const [share, nearest] = [scattered(j, k + 1), Math.max(low, Math.min(high, 0))];
        return nearest + (low * (1 - share) + high * share - nearest) / 8 ** group;
      });
      values.forEach((value, k) => {
        if (!Number.isFinite(value)) return;
        sums[2 * k] += (value / 1024) * scattered(j, 0);
        sums[2 * k + 1] += Math.abs(value / 1024);
      });
    }
    return sums;
  }).flat();
}

export function fingerprint(design: Design, ranges: readonly Range[]): Fingerprint {
  const callbacks = [...design.callbacks];
  return {
    values: callbacks.flatMap(([callback]) =>
      FIXED.flatMap((probe) => evaluator(callback)((k) => probe * (1 + k / 7.3))),
    ),
    ranges,
    sums: callbacks.flatMap(([callback, { reads }]) =>
      ranges.length > 0
        ? sumsOf(
            callback,
            reads.map((source) => ranges[source]),
          )
        : [],
    ),
  };
}

/** Whether a model's callbacks clearly differ from those that left this fingerprint. */
export function contradicts(design: Design, other: Fingerprint): boolean {
  const { values, sums } = fingerprint(design, other.ranges);
  // Runtimes differ in the last digits of functions such as Math.sin.
  return (
    Array.from(values).some(
      (value, k) => Math.abs(value - other.values[k]) > 1e-6 * Math.abs(value) + 1e-12,
    ) || Array.from(sums).some((sum, k) => !(Math.abs(sum - other.sums[k]) <= 1e-9 * sums[k | 1]))
  );
}
