import { axpy, dot, rescale } from "../../core/blas.js";
import { UPDATE_ERROR } from "../../core/error-model.js";
import { NumericalError } from "../../core/errors.js";
import { eliminateLevels, type LevelTable, type WeightedCells } from "../../core/level-ops.js";
import { tabulate } from "../../core/numbers.js";
import { allocate, heap, integers, scoped, uploadIntegers, view } from "../../core/workspace.js";
import type { Cells } from "./cells.js";
import { approximateCholesky, type Ldl, solveLdl } from "./laplacian.js";

/** Levels that mix well need a dozen steps with the diagonal. A factorisation costs about this many. */
const DIAGONAL_STEPS = 60;
const MAX_STEPS = 10_000;

const [BEST_GAIN, WORST_GAIN] = [1e-12, 1e-2];

/** The residual of conjugate gradients may grow for a while, but not by this much. */
const DRIFT = 1e8;

/** Under the diagonal alone, a link with less than this share of all the weight could go unnoticed. */
export const FAINT = 1e-10;

/** Rounding errors that cross a link grow by the ratio of the weights, and refinement must outrun that. */
const FAINTEST = 1e-28;

/** A group's first cell gives way to one that is so much heavier. */
const LOPSIDED = 16;

function swap(values: Float64Array | Int32Array, i: number, j: number): void {
  [values[i], values[j]] = [values[j], values[i]];
}

/**
 * Puts about the heaviest cell of each group first, and sums each level's weight and the diagonal of the Schur
 * complement. Returns the least weight of a cell, the most cells of a group, and all the weight.
 */
function survey(
  starts: Int32Array,
  others: number,
  levels: Int32Array,
  weights: Float64Array,
  totals: Float64Array,
  pivots: Float64Array,
): [least: number, longest: number, all: number] {
  let least = Infinity;
  let longest = 0;
  let all = 0;
  for (let g = 1; g < starts.length; g++) {
    const first = starts[g - 1];
    const end = starts[g];
    let total = 0;
    for (let c = first; c < end; c++) {
      const weight = weights[c];
      total += weight;
      if (weight < least) least = weight;
      if (weight <= LOPSIDED * weights[first]) continue;
      swap(weights, first, c);
      for (let k = 0; k < others; k++) swap(levels, first * others + k, c * others + k);
    }
    for (let c = first, at = c * others; c < end; c++) {
      const weight = weights[c];
      const pivot = weight * (1 - weight / total);
      for (let k = 0; k < others; k++) {
        const level = levels[at++];
        totals[level] += weight;
        pivots[level] += pivot;
      }
    }
    longest = Math.max(longest, end - first);
    all += totals[pivots.length + g - 1] = total;
  }
  return [least, longest, all];
}

export function weaklyLinked(): NumericalError {
  return new NumericalError(
    "the absorbed effects do not converge: their levels are too weakly linked. " +
      "Absorb fewer factors, or make the weights less unequal.",
  );
}

/**
 * The normal equations DᵀWD·x = b of some factors' indicators D, for several columns at once. The largest factor
 * is eliminated exactly, and conjugate gradients solve for the others. It lasts for one scope.
 */
export class Projection {
  /** The weight of each level. */
  readonly totals: Float64Array;
  /** That of all the cells, and of the lightest. */
  readonly weight: number;
  readonly lightest: number;
  /** The least share of its error that one solve can leave. Rounding grows where it crosses a light link. */
  readonly gain: number;
  private readonly cells: WeightedCells;
  private readonly diagonal: Ldl;
  /** It takes over from the diagonal if that is not enough. */
  factor: Ldl | null = null;
  /** Whether it must do so at once, for a faint link. A caller may know better. */
  faint: boolean;

  /** @param rowWeights Those of the observations, unless they are all 1. They are multiplied by the scale twice. */
  constructor(
    cells: Cells,
    private readonly width: number,
    rowWeights: Float64Array | null = null,
    scale = 1,
  ) {
    const { starts, others, size } = cells;
    const groups = starts.length - 1;
    const at = {
      starts: uploadIntegers(starts),
      levels: uploadIntegers(cells.levels),
      weights: allocate(starts[groups]),
    };
    const [levels, weights] = [integers.subarray(at.levels / 4), heap.subarray(at.weights / 8)];
    cells.weigh(rowWeights, scale, weights);

    this.totals = new Float64Array(size + groups);
    const pivots = new Float64Array(size);
    const [least, longest, all] = survey(starts, others, levels, weights, this.totals, pivots);
    this.weight = all;
    this.lightest = least;
    this.faint = least < FAINT * all;
    const noise = UPDATE_ERROR * Math.sqrt(all / least);
    this.gain = Math.min(Math.max(noise, BEST_GAIN), WORST_GAIN);
    this.cells = { ...at, groups, longest, others, size };
    this.diagonal = { pivots, entries: [] };
  }

  /** Improves x until each column's fitted values err by about its tolerance, in the weighted norm. */
  solve(b: LevelTable, x: LevelTable, tolerances: ArrayLike<number>): void {
    const { cells, width, totals } = this;
    const n = cells.size * width;
    if (n === 0) {
      for (let i = 0; i < totals.length * width; i++)
        heap[x / 8 + i] = heap[b / 8 + i] / totals[(i / width) | 0];
      return;
    }
    scoped(() => {
      const [r, z, p, change] = tabulate(4, () => allocate(n));
      eliminateLevels(cells, width, x, b, r);
      // In units of their tolerances the columns make one long vector, since they have the same spectrum.
      for (let i = 0; i < n; i++)
        heap[r / 8 + i] = (heap[b / 8 + i] - heap[r / 8 + i]) / tolerances[i % width] || 0;

      let step = 0;
      for (let previous = Infinity, least = Infinity; ; step++) {
        if (!this.factor && (step === DIAGONAL_STEPS || this.faint))
          [this.factor, previous] = [this.factorise(), Infinity];
        solveLdl(this.factor ?? this.diagonal, width, view(r, n), view(z, n));
        const energy = dot(n, r, z);
        if (energy <= 1) break;
        least = Math.min(least, energy);
        // The diagonal pins no level, so rounding can make the steps drift along the constant.
        if (!this.factor && !(energy < DRIFT * least)) {
          this.factor = this.factorise();
          return this.solve(b, x, tolerances);
        }
        if (step === MAX_STEPS || !(energy < Infinity)) throw weaklyLinked();
        rescale(n, energy / previous, p);
        axpy(n, 1, z, p);
        view(z, n).fill(0);
        eliminateLevels(cells, width, p, 0, z);
        const length = energy / dot(n, p, z);
        axpy(n, length, p, change);
        axpy(n, -length, z, r);
        previous = energy;
      }
      if (step === 0) return;
      for (let i = 0; i < n; i++) heap[x / 8 + i] += heap[change / 8 + i] * tolerances[i % width];
      eliminateLevels(cells, width, x, b, z);
    });
  }

  /** Each pivot must stand out from the rounding of all the weight that hangs on it. */
  private factorise(): Ldl {
    const factor = approximateCholesky(this.cells);
    const { pivots, entries } = factor;
    const loads = this.totals.slice();
    for (let e = 0; e < entries.length; e += 3)
      loads[entries[e + 1]] += entries[e + 2] * loads[entries[e]];
    if (pivots.some((pivot, level) => pivot > 0 && pivot < FAINTEST * loads[level]))
      throw weaklyLinked();
    return factor;
  }
}
