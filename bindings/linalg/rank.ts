// Decides the rank of a triangular factor, and measures its conditioning on the way.

import {
  dot,
  householderUpdate,
  rescale,
  solveUpper,
  solveUpperEach,
  spectralNorm,
  transpose,
} from "../core/blas.js";
import { RANK_TOLERANCE } from "../core/limits.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { afterOperations, type ColumnOperation, compensate } from "./column-operations.js";
import type { FactorShape } from "./factor.js";
import type { QrFactor } from "./qr-factor.js";

export interface Rank {
  /** The problem without the dependent columns. */
  readonly factor: {
    readonly shape: FactorShape;
    /** The best coefficients, response after response. */
    solve(): Float64Array;
    residualGram(a: number, b: number): number;
  };
  /** The dependent columns. */
  readonly aliased: readonly number[];
  /** For each, the size of its combination at the scale of the caller's numbers, against which it was judged. */
  readonly scales: readonly number[];
  /** The norms of the working columns, then of the responses' fitted parts. */
  readonly norms: Float64Array;
  /** If other columns were rounded than the working ones: the operations that lead to their coefficients, and their norms. */
  readonly rounded?: {
    readonly operations: readonly ColumnOperation[];
    readonly norms: Float64Array;
  };
  /** ‖R⁻¹‖ and ‖R‖‖R⁻¹‖, for the kept columns scaled to unit norm. */
  readonly inverseNorm: number;
  readonly condition: number;
  /** The kept column that lies nearest to the span of the earlier ones. */
  readonly weakest: number;
  /** The smallest tolerance at which another column would be dropped. */
  readonly margin: number;
}

export interface DenseRank extends Rank {
  /** In Householder form, with a row of zeros for each dependent column. */
  readonly factor: QrFactor;
  /** The columns of R⁻¹, one after another, with zeros for each dependent column. */
  readonly inverse: Float64Array;
  /** For each of them, the working coefficients of the vanishing combination that ends with it. */
  readonly nullVectors: readonly Float64Array[];
  /** The norm of each such combination. */
  readonly remainders: readonly number[];
}

/** What a factor needs to know of a preconditioner. `WorkingBasis` describes the stages. */
export interface Stages {
  operations(
    ...stages: ("differencing" | "uncentring" | "spreading" | "rounding")[]
  ): readonly ColumnOperation[];
  /** If effects were taken from the columns: the sizes of all that cancelled in each, centred and as it was rounded. */
  readonly effects?: { readonly norms: Float64Array; readonly uncentredNorms: Float64Array };
}

export interface RankRule {
  /** Tells at what scale the columns were rounded. Without it they are taken as exact. */
  readonly preconditioner: Stages | null;
  readonly tolerance: number;
  readonly maxRank: number;
}

/** How many columns are fitted on the earlier ones at a time. */
const BLOCK = 64;

/**
 * Takes the columns in order. Column aₖ, with fit c on the columns kept so far, is dependent if
 * what is left of it is at most tolerance·(‖aₖ‖ + Σ|cᵢ|‖aᵢ‖). The sum is how far rounding the caller's
 * numbers could move that remainder, which is why it is taken over the uncentred columns.
 */
export function decideRank(
  original: QrFactor,
  { preconditioner, tolerance, maxRank }: RankRule,
): DenseRank {
  const m = original.shape.unknowns;
  const uncentring = preconditioner?.operations("uncentring") ?? [];
  const norms = preconditioner?.effects?.norms ?? original.columnNorms();
  const uncentredNorms =
    preconditioner?.effects?.uncentredNorms ??
    (uncentring.length > 0
      ? original.transform(compensate(uncentring)).columnNorms()
      : norms.slice());
  raiseToRounding(uncentredNorms, preconditioner);
  const preconditioned =
    uncentring.length > 0 || norms.some((norm, k) => norm !== uncentredNorms[k]);

  return scoped(() => {
    const r = original.upload();
    const inverse = Panel.allocate(m, m);
    const surplus = new Surplus(r);
    const aliased: number[] = [];
    const nullVectors: Float64Array[] = [];
    const remainders: number[] = [];
    const scales: number[] = [];
    let weakest = 0;
    let largestInverse = 0;
    let margin = Infinity;

    for (let k = 0; k < m; k++) {
      // A column that is dropped changes the later rows of R, so from then on they are fitted one by one.
      if (aliased.length > 0) fitColumns(r, inverse, k, 1);
      else if (k % BLOCK === 0) fitColumns(r, inverse, k, Math.min(BLOCK, m - k));
      const nullVector = inverse.view(k);

      const remainder = Math.hypot(r.get(k, k), surplus.norm(k));
      const uncentred = spread(nullVector, k, uncentring, uncentredNorms);
      const centred = preconditioned ? spread(nullVector, k, [], norms) : uncentred;
      // Centring can also make a column larger, as where x is zero throughout a level, and its rounding with it.
      const scale =
        remainder <= RANK_TOLERANCE * centred ? Math.max(centred, uncentred) : uncentred;
      const ratio = remainder / scale;
      if (ratio > tolerance && k - aliased.length < maxRank) {
        surplus.reflectInto(k);
        const size = centred / remainder;
        rescale(k + 1, 1 / r.get(k, k), inverse.address(k));
        margin = Math.min(margin, ratio);
        if (size > largestInverse) [weakest, largestInverse] = [k, size];
      } else {
        nullVectors.push(nullVector.slice());
        surplus.take(k);
        inverse.view(k).fill(0);
        aliased.push(k);
        remainders.push(remainder);
        scales.push(scale);
      }
    }
    if (surplus.panel) original.updateResidualGram(aliased.length, surplus.panel, r);

    const kept = norms.subarray(0, m).map((norm, k) => (r.get(k, k) > 0 ? norm : 0));
    const inverseNorm = spectralNorm(inverse, "lower", kept);
    const reciprocals = kept.map((norm) => norm && 1 / norm);
    const condition = inverseNorm * spectralNorm(r, "upper", reciprocals);
    return {
      factor: aliased.length > 0 ? original.like(r.save()) : original,
      inverse: inverse.save(),
      aliased,
      nullVectors,
      remainders,
      scales,
      norms,
      inverseNorm,
      condition,
      weakest,
      margin,
    };
  });
}

/** Makes so many vectors, from the first on, eₖ − c for the fit c of column k on the earlier ones. */
function fitColumns(r: Panel, vectors: Panel, first: number, count: number): void {
  const end = first + count;
  const block = vectors.slice(first, count);
  transpose(new Panel(r.address(0, first), end, count, r.stride), block);
  for (let k = first; k < end; k++) {
    rescale(k, -1, vectors.address(k));
    for (let i = k; i < end; i++) vectors.set(k, i, 0);
  }
  if (count > 1) solveUpperEach(end - 1, r, block);
  else solveUpper(first, r, block.at);
  for (let k = first; k < end; k++) vectors.set(k, k, 1);
}

/** Raises the norms of the uncentred columns to the scales at which they were rounded. */
export function raiseToRounding(norms: Float64Array, preconditioner: Stages | null): void {
  for (const { target, source, factor } of preconditioner?.operations("rounding") ?? [])
    norms[target] = Math.max(norms[target], factor * norms[source]);
}

/** Σ|vᵢ|·normsᵢ over i ≤ k, for v the null vector after these operations. */
function spread(
  nullVector: Float64Array,
  k: number,
  operations: readonly ColumnOperation[],
  norms: Float64Array,
): number {
  const v = operations.length > 0 ? afterOperations(operations, nullVector) : nullVector;
  let sum = 0;
  for (let i = 0; i <= k; i++) sum += Math.abs(v[i]) * norms[i];
  return sum;
}

/**
 * The rows of R that dropped columns have left without a pivot. They still hold parts of the later
 * columns, so each column that is kept first reflects its share of them into its own row.
 */
class Surplus {
  panel: Panel | null = null;
  private rows = 0;

  constructor(private readonly r: Panel) {}

  norm(k: number): number {
    if (!this.panel) return 0;
    return Math.sqrt(dot(this.rows, this.panel.address(k), this.panel.address(k)));
  }

  take(k: number): void {
    const { r } = this;
    this.panel ??= Panel.allocate(r.length, r.count);
    for (let j = k + 1; j < r.length; j++) this.panel.set(j, this.rows, r.get(k, j));
    r.view(k).fill(0);
    this.rows++;
  }

  reflectInto(k: number): void {
    const { panel, rows, r } = this;
    if (panel) householderUpdate(rows, panel.slice(k), r.trailing(k).slice(0, 1));
  }
}
