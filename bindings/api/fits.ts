import { count, NumericalError, show } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { END, EXPLAINED, OBSERVATIONS, recordLength, SQUARES } from "../core/small.js";
import { asKey, type Key } from "../data/groups.js";
import { isList } from "../data/table.js";
import type { Level, Value } from "../data/types.js";
import type { Design } from "../design/design.js";
import { type Deferred, LISTED, type Listed } from "../runtime/workers/group-fits.js";
import { type GroupFit, type Records, solutionIn } from "../solvers/small/groups.js";
import type { GroupFields } from "../solvers/small/solve.js";
import { Fit } from "./result.js";

/** The fields of a `Fit`, each group's after the one before. A group that has no fit is NaN, with rank 0. It keeps none of the data. */
export class Fits {
  declare readonly groups: number;
  /** The groups' keys in sorted order, or with `offsets` their positions. A key of several columns is a list. */
  declare readonly keys: Key[];
  declare readonly terms: string[];
  declare readonly coefficients: Float64Array;
  declare readonly standardErrors: Float64Array;
  declare readonly rank: Float64Array;
  declare readonly observations: Float64Array;
  declare readonly residualSumOfSquares: Float64Array;
  declare readonly residualStandardDeviation: Float64Array;
  declare readonly rSquared: Float64Array;
  /** The positions of the groups with a dependent term, with no observation, or whose fit would be a `NumericalError`. */
  declare readonly degenerate: number[];

  /** @internal */
  constructor(design: Design, keys: readonly Key[] | null, fits: readonly (GroupFit | Deferred)[]) {
    const groups = (this.groups = fits.length);
    const { sums } = design.coupling;
    const each = (size: number): Float64Array => new Float64Array(groups * size);
    this.keys =
      keys?.map((key) => (typeof key === "object" ? [...key] : key)) ?? fits.map((_, g) => g);
    this.terms = [...design.terms];
    this.coefficients = each(design.unknowns * design.responses);
    this.standardErrors = each(design.unknowns * design.responses);
    this.rank = each(1);
    this.observations = each(1);
    this.residualSumOfSquares = each(sums);
    this.residualStandardDeviation = each(sums);
    this.rSquared = each(sums);
    this.degenerate = [];
    for (let g = 0; g < groups;) {
      const fit = fits[g];
      let end = g + 1;
      while (fit && end < groups && fits[end] === fit) end++;
      if (fit && "values" in fit) copyRecords(this, g, end, design.unknowns, fit);
      else copySolution(this, g, design.unknowns, fit);
      g = end;
    }
    this.#design = design;
    this.#keys = keys;
    this.#fits = fits;
  }

  readonly #design: Design;
  readonly #keys: readonly Key[] | null;
  readonly #fits: readonly (GroupFit | Deferred)[];
  #positions: Map<string, number> | undefined;

  /** The whole fit of the group with this key. It throws if there is no such group, or if that has no fit. */
  get(key: Level | Value | readonly (Level | Value)[]): Fit {
    const g = this.#positionOf(key);
    const fit = this.#fits[g];
    if (!fit) {
      throw new NumericalError(
        `group ${spell(key)} has no fit: it has no observation, or fit() would refuse its rows`,
      );
    }
    if (!("values" in fit)) return Fit.of("restore" in fit ? fit.restore() : fit);
    const small = solutionIn(this.#design, fit, g);
    return new Fit(this.#design, small.estimates(), small.learned(), small);
  }

  #positionOf(key: unknown): number {
    const { length } = this.#fits;
    const keys = this.#keys ?? (this.#positions ? [] : tabulate(length, (g) => g));
    const g = (this.#positions ??= new Map(keys.map((own, g) => [spell(own), g]))).get(spell(key));
    if (g !== undefined) return g;
    const example = length > 0 ? `, the first with the key ${spell(this.#keys?.[0] ?? 0)}` : "";
    throw new RangeError(
      `no group has the key ${spell(key)}; there are ${count(length, "group")}${example}`,
    );
  }
}

/** Text that tells keys apart. */
function spell(key: unknown): string {
  if (isList(key)) return `[${Array.from(key, spell).join(", ")}]`;
  return JSON.stringify(asKey(key)) ?? show(key);
}

function copyRecords(
  fits: GroupFields,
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

function copySolution(fits: Fits, g: number, m: number, solution: Listed | null): void {
  for (const field of LISTED) {
    const size = fits[field].length / fits.groups;
    if (solution) fits[field].set(solution[field], g * size);
    else fits[field].fill(NaN, g * size, (g + 1) * size);
  }
  if (solution?.aliased.length !== 0) fits.degenerate.push(g);
  if (!solution) return;
  fits.rank[g] = m - solution.aliased.length;
  fits.observations[g] = solution.counts.observations;
}
