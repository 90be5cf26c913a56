import { count, NumericalError, show } from "../core/errors.js";
import { END, EXPLAINED, OBSERVATIONS, recordLength, SQUARES } from "../core/small.js";
import { asKey, type Key } from "../data/groups.js";
import { isList } from "../data/table.js";
import type { Level, Value } from "../data/types.js";
import type { Design } from "../design/design.js";
import { type GroupFit, type Records, solutionIn } from "../solvers/small/groups.js";
import type { Deferred } from "../solvers/small/solution.js";
import { blank, type Fits, record } from "./fits.js";
import { Fit } from "./result.js";

/** A fit for each group. It keeps none of the data. */
export interface GroupedFits extends Fits {
  /** The groups' keys in sorted order, or with `offsets` their positions. A key of several columns is a list. */
  readonly keys: Key[];
  /** The positions of the `degenerate` groups that have no fit at all. `get` tells why. */
  readonly failed: number[];
  /** The whole fit of the group with this key. It throws if there is no such group, or if that has no fit. */
  get(key: Level | Value | readonly (Level | Value)[]): Fit;
}

/** @internal Without keys, groups go by position. */
export function listGroups(
  design: Design,
  keys: readonly Key[] | null,
  kept: readonly (GroupFit | Deferred | Error)[],
): GroupedFits {
  const fits = blank(design, kept.length);
  const failed: number[] = [];
  for (let g = 0, end = 1; g < kept.length; g = end++) {
    const fit = kept[g];
    if (fit && "values" in fit) {
      while (end < kept.length && kept[end] === fit) end++;
      copyRecords(fits, g, end, design.unknowns, fit);
    } else {
      const found = fit instanceof Error ? null : fit;
      record(fits, g, design, found);
      if (!found) failed.push(g);
      if (found?.aliased.length !== 0) fits.degenerate.push(g);
    }
  }

  const copyKeys = (): Key[] =>
    keys?.map((key) => (typeof key === "object" ? [...key] : key)) ?? kept.map((_, g) => g);
  let positions: Map<string, number> | undefined;
  const get = (key: unknown): Fit => {
    const g = (positions ??= new Map(copyKeys().map((own, k) => [spell(own), k]))).get(spell(key));
    if (g === undefined) {
      const example = kept.length > 0 ? `, the first with the key ${spell(keys?.[0] ?? 0)}` : "";
      throw new RangeError(
        `no group has the key ${spell(key)}, of ${count(kept.length, "group")}${example}`,
      );
    }
    const fit = kept[g];
    if (!fit || fit instanceof Error) {
      const reason = fit?.message ?? "it has no observation, or fit() would refuse its rows";
      const { column, parameters } = (fit ?? {}) as NumericalError;
      const error = new NumericalError(`group ${spell(key)} has no fit: ${reason}`, column);
      throw Object.assign(error, parameters && { parameters });
    }
    if (!("values" in fit)) return Fit.of("complete" in fit ? fit.complete() : fit);
    const small = solutionIn(design, fit, g);
    return new Fit(design, small.estimates(), small.learned(), small);
  };
  // Not enumerable, so that the rest can still be cloned and sent to other threads.
  return Object.defineProperty({ ...fits, failed, keys: copyKeys() }, "get", {
    value: get,
  }) as GroupedFits;
}

/** Text that tells keys apart. */
function spell(key: unknown): string {
  if (isList(key)) return `[${Array.from(key, spell).join(", ")}]`;
  return JSON.stringify(asKey(key)) ?? show(key);
}

function copyRecords(
  fits: Fits,
  g: number,
  end: number,
  m: number,
  { first, values }: Records,
): void {
  const { coefficients, standardErrors, rank, observations, rSquared } = fits;
  const { residualSumOfSquares, residualStandardDeviation } = fits;
  for (let step = recordLength(m) | 0, at = (g - first) * step; g < end; g++, at += step) {
    const squares = values[at + SQUARES];
    const sigma = Math.sqrt(squares / (values[at + OBSERVATIONS] - m));
    for (let k = 0; k < m; k++) {
      coefficients[g * m + k] = values[at + END + k];
      standardErrors[g * m + k] = sigma * values[at + END + m + k];
    }
    rank[g] = m;
    observations[g] = values[at + OBSERVATIONS];
    residualSumOfSquares[g] = squares;
    residualStandardDeviation[g] = sigma;
    rSquared[g] = values[at + EXPLAINED] / (values[at + EXPLAINED] + squares);
  }
}
