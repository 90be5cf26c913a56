import { axpy, dot, rescale } from "../../core/blas.js";
import { NumericalError } from "../../core/errors.js";
import { type Elimination, elimination, type LevelTable } from "../../core/level-ops.js";
import { tabulate } from "../../core/numbers.js";
import { allocate, heap, scoped, view } from "../../core/workspace.js";
import type { Cells } from "./cells.js";
import { approximateCholesky, type Ldl, solveLdl } from "./laplacian.js";

/** Levels that mix well need a dozen steps with the diagonal. A factorisation costs about this many. */
const DIAGONAL_STEPS = 60;
const MAX_STEPS = 10_000;

/** Under the diagonal alone, a link with less than this share of all the weight could go unnoticed. */
const FAINT = 1e-10;

/** Rounding errors that cross a link grow by the ratio of the weights, and refinement must outrun that. */
const FAINTEST = 1e-28;

export function noConvergence(): NumericalError {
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
  private readonly eliminate: Elimination;
  private readonly diagonal: Ldl;
  private factor: Ldl | null = null;

  constructor(
    private readonly cells: Cells,
    private readonly weights: Float64Array,
    private readonly width: number,
  ) {
    const { starts, others, levels, size } = cells;
    const totals = (this.totals = new Float64Array(size + starts.length - 1));
    const pivots = new Float64Array(size);
    const heaviest = starts.slice();
    let [least, all] = [Infinity, 0];
    for (let g = 0; g < starts.length - 1; g++) {
      let total = 0;
      for (let c = starts[g]; c < starts[g + 1]; c++) total += weights[c];
      for (let c = starts[g]; c < starts[g + 1]; c++) {
        const weight = weights[c];
        if (weight > weights[heaviest[g]]) heaviest[g] = c;
        if (weight < least) least = weight;
        for (let at = c * others; at < (c + 1) * others; at++) {
          totals[levels[at]] += weight;
          pivots[levels[at]] += weight * (1 - weight / total);
        }
      }
      all += totals[size + g] = total;
    }
    [this.weight, this.lightest] = [all, least];
    this.eliminate = elimination(cells, weights, heaviest, width);
    this.diagonal = { pivots, entries: [] };
  }

  /** Improves x until each column's fitted values err by about its tolerance, in the weighted norm. */
  solve(b: LevelTable, x: LevelTable, tolerances: ArrayLike<number>): void {
    const { cells, width, eliminate } = this;
    const n = cells.size * width;
    scoped(() => {
      const [r, z, p, change] = tabulate(4, () => allocate(n));
      eliminate(x, b, r);
      // In units of their tolerances the columns make one long vector, since they have the same spectrum.
      for (let i = 0; i < n; i++)
        heap[r / 8 + i] = (heap[b / 8 + i] - heap[r / 8 + i]) / tolerances[i % width] || 0;

      let step = 0;
      for (let previous = Infinity; ; step++) {
        if (!this.factor && (step === DIAGONAL_STEPS || this.lightest < FAINT * this.weight))
          [this.factor, previous] = [this.factorise(), Infinity];
        solveLdl(this.factor ?? this.diagonal, width, view(r, n), view(z, n));
        const energy = dot(n, r, z);
        if (energy <= 1) break;
        if (step === MAX_STEPS || !(energy < Infinity)) throw noConvergence();
        rescale(n, energy / previous, p);
        axpy(n, 1, z, p);
        view(z, n).fill(0);
        eliminate(p, 0, z);
        const length = energy / dot(n, p, z);
        axpy(n, length, p, change);
        axpy(n, -length, z, r);
        previous = energy;
      }
      if (step === 0) return;
      for (let i = 0; i < n; i++) heap[x / 8 + i] += heap[change / 8 + i] * tolerances[i % width];
      eliminate(x, b, z);
    });
  }

  /** Each pivot must stand out from the rounding of all the weight that hangs on it. */
  private factorise(): Ldl {
    const factor = approximateCholesky(this.cells, this.weights);
    const { pivots, entries } = factor;
    const loads = this.totals.slice();
    for (let e = 0; e < entries.length; e += 3)
      loads[entries[e + 1]] += entries[e + 2] * loads[entries[e]];
    if (pivots.some((pivot, level) => pivot > 0 && pivot < FAINTEST * loads[level]))
      throw noConvergence();
    return factor;
  }
}
