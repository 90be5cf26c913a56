import { Band } from "./band.js";
import type { Vector } from "./blas.js";
import { DDPanel } from "./dd-panel.js";
import { scatteredSign } from "./numbers.js";
import { allocate, heap, integers, kernels, scoped } from "./workspace.js";

/** Decides on a column that may depend on those eliminated before it. It returns whether to keep it. */
export type Judge = (column: number, remainder: number, combination: Combination) => boolean;

/** The non-zero coefficients of some columns. */
export type Combination = Map<number, number>;

export interface Pivoting {
  /** Columns to leave out in any case. */
  readonly omitted?: readonly number[];
  /** A column is suspect if what is left of it may be below `suspicion` times the `sizes` of its combination. */
  readonly sizes?: Float64Array;
  readonly suspicion?: number;
  /** Without one, every suspect is left out. */
  readonly judge?: Judge;
  /** Whether double precision is enough, as it is for rounded sums in a basis that is well conditioned. */
  readonly rounded?: boolean;
}

/** The triangular factor R of a `Band`. The rows of R are in the order of elimination. It lasts for one scope. */
export class BandFactor {
  constructor(
    /** What `factorBand` left. */
    readonly band: Band,
    readonly rounded = false,
    /** The columns that were left out. */
    readonly omitted: readonly number[] = [],
    /** An estimate of the least remainder of any other, relative to the sizes of its combination. */
    readonly margin = Infinity,
  ) {}

  /** x ← R⁻ᵀx for a single vector. */
  solveTransposed(x: DDPanel): void {
    scoped(() => {
      const own = this.band.ordered(x);
      kernels.solveBandTransposed(this.band.at, own.address(0), own.gap);
      x.copy(0, own, 0);
    });
  }

  /** x ← R⁻¹x */
  solve(x: DDPanel): void {
    scoped(() => {
      const own = DDPanel.allocate(1, x.high.length);
      own.copy(0, x, 0);
      kernels.solveBand(this.band.at, own.address(0), own.gap);
      this.band.restore(own, x);
    });
  }

  /** Entry (i, j) of [R QᵀY], if the unknowns were eliminated in their own order. */
  entry(i: number, j: number): number {
    return Math.sqrt(this.band.get(i, i)) * (i === j ? 1 : this.band.get(i, j));
  }

  /** The entries of (RᵀR)⁻¹ that the shape has room for. It allocates. */
  selectedInverse(): Band {
    const inverse = new Band(this.band.shape);
    kernels.invertBand(this.band.at, inverse.at, this.rounded);
    return inverse;
  }
}

/** Overwrites a matrix with its factor. It allocates. */
export function factorBand(
  band: Band,
  { omitted = [], sizes, suspicion = 0, judge, rounded = false }: Pivoting = {},
): BandFactor {
  const { unknowns: m, pattern } = band.shape;
  const columns = new Int32Array(m);
  pattern.positions.forEach((position, k) => (columns[position] = k));
  const verdicts = allocate(Math.ceil(m / 2));
  for (const k of omitted) integers[verdicts / 4 + pattern.positions[k]] = -1;
  const [ordered, probes] = [allocate(m), allocate(2 * (m + band.shape.responses))];
  for (let p = 0; sizes && p < m; p++) {
    const size = (heap[ordered / 8 + p] = sizes[columns[p]]);
    heap[probes / 8 + 2 * p] = size * scatteredSign(2 * p);
    heap[probes / 8 + 2 * p + 1] = size * scatteredSign(2 * p + 1);
  }

  const x = judge && DDPanel.allocate(1, m);
  for (let p = 0; (p = kernels.eliminate(band.at, p, verdicts, probes, suspicion, rounded)) < m;) {
    const remainder = Math.sqrt(Math.max(band.get(columns[p], columns[p]), 0));
    const keep = x && judge(columns[p], remainder, dependence(band, p, columns, ordered, x));
    integers[verdicts / 4 + p] = keep ? 1 : -1;
  }
  const left: number[] = [];
  let margin = Infinity;
  for (let k = 0; k < m; k++) {
    const p = pattern.positions[k];
    const size = Math.max(
      Math.abs(heap[probes / 8 + 2 * p]),
      Math.abs(heap[probes / 8 + 2 * p + 1]),
    );
    if (integers[verdicts / 4 + p] < 0) left.push(k);
    else margin = Math.min(margin, Math.sqrt(band.get(k, k)) / size);
  }
  return new BandFactor(band, rounded, left, margin);
}

/** @param x A vector of zeros, which is left so. */
function dependence(
  band: Band,
  p: number,
  columns: Int32Array,
  sizes: Vector,
  x: DDPanel,
): Combination {
  const combination: Combination = new Map();
  for (let i = kernels.dependence(band.at, p, sizes, x.address(0), x.gap); i <= p; i++) {
    const value = x.high.get(0, i);
    if (value !== 0) combination.set(columns[i], value);
    x.high.set(0, i, 0);
    x.low.set(0, i, 0);
  }
  return combination;
}
