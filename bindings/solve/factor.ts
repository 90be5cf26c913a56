// Decides the rank of a triangle, and measures its conditioning on the way.

import { compensate, type Step } from "../coordinates/coordinates.js";
import { foldCorner, Triangle } from "../fold/triangle.js";
import type { Frame } from "../model/frame.js";
import { Panel } from "../wasm/panel.js";
import { allocate, kernels, scoped, upload } from "../wasm/workspace.js";

export interface Factor {
  /** In Householder form, with a row of zeros for each dependent column. */
  readonly triangle: Triangle;
  /** The columns of R⁻¹, one after another, with zeros for each dependent column. */
  readonly inverse: Float64Array;
  /** The dependent columns. */
  readonly aliased: readonly number[];
  /** For each of them, the working coefficients of the vanishing combination that ends with it. */
  readonly relations: readonly Float64Array[];
  /** The norm of each such combination. */
  readonly remainders: readonly number[];
  /** For each, the size of its terms at the scale of the caller's numbers, against which it was judged. */
  readonly scales: readonly number[];
  /** The norms of the working columns, then of the responses' fitted parts. */
  readonly norms: Float64Array;
  /** ‖R⁻¹‖ and ‖R‖‖R⁻¹‖, for the kept columns scaled to unit norm. */
  readonly inverseNorm: number;
  readonly condition: number;
  /** The kept column that lies nearest to the span of the earlier ones. */
  readonly weakest: number;
  /** The smallest tolerance at which another column would be dropped. */
  readonly margin: number;
}

export interface RankRule {
  /** Tells at what scale the columns were rounded. Without it they are taken as exact. */
  readonly frame: Frame | null;
  readonly tolerance: number;
  readonly maxRank: number;
}

/**
 * Takes the columns in order. Column aₖ, with fit c on the columns kept so far, is dependent if
 * what is left of it is at most tolerance·(‖aₖ‖ + Σ|cᵢ|‖aᵢ‖). The sum is how far rounding the caller's
 * numbers could move that remainder, which is why it is taken over the uncentred columns.
 */
export function decideRank(original: Triangle, { frame, tolerance, maxRank }: RankRule): Factor {
  const { shape } = original;
  const m = shape.unknowns;
  const uncentring = frame?.steps("uncentring") ?? [];
  const norms = original.columnNorms();
  const uncentredNorms =
    uncentring.length > 0
      ? original.afterSteps(compensate(uncentring)).columnNorms()
      : norms.slice();
  for (const { target, source, factor } of frame?.steps("rounding") ?? []) {
    uncentredNorms[target] = Math.max(uncentredNorms[target], factor * uncentredNorms[source]);
  }

  return scoped(() => {
    const r = original.upload();
    const inverse = Panel.allocate(m, m);
    const surplus = new Surplus(r);
    const aliased: number[] = [];
    const relations: Float64Array[] = [];
    const remainders: number[] = [];
    const scales: number[] = [];
    let weakest = 0;
    let largestInverse = 0;
    let margin = Infinity;

    for (let k = 0; k < m; k++) {
      // eₖ − c
      for (let i = 0; i < k; i++) inverse.set(k, i, -r.get(i, k));
      kernels.solveUpper(k, r.at, r.stride, inverse.address(k));
      inverse.set(k, k, 1);
      const relation = inverse.view(k);

      const remainder = Math.hypot(r.get(k, k), surplus.norm(k));
      const scale = spread(relation, k, uncentring, uncentredNorms);
      const ratio = remainder / scale;
      if (ratio > tolerance && k - aliased.length < maxRank) {
        surplus.reflectInto(k);
        const size = spread(relation, k, [], norms) / remainder;
        kernels.rescale(k + 1, 1 / r.get(k, k), inverse.address(k));
        margin = Math.min(margin, ratio);
        if (size > largestInverse) [weakest, largestInverse] = [k, size];
      } else {
        relations.push(relation.slice());
        surplus.take(k);
        inverse.view(k).fill(0);
        aliased.push(k);
        remainders.push(remainder);
        scales.push(scale);
      }
    }
    if (surplus.panel) foldCorner(shape, aliased.length, surplus.panel, r);

    const kept = norms.subarray(0, m).map((norm, k) => (r.get(k, k) > 0 ? norm : 0));
    const inverseNorm = spectralNorm(inverse, kept);
    const condition =
      inverseNorm *
      spectralNorm(
        r,
        kept.map((norm) => norm && 1 / norm),
      );
    const triangle = new Triangle(shape, r.save());
    return {
      triangle,
      inverse: inverse.save(),
      aliased,
      relations,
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

/** Σ|vᵢ|·normsᵢ over i ≤ k, for v the relation after these steps. */
function spread(
  relation: Float64Array,
  k: number,
  steps: readonly Step[],
  norms: Float64Array,
): number {
  const v = steps.length > 0 ? relation.slice() : relation;
  for (const { target, source, factor } of steps) v[target] += factor * v[source];
  let sum = 0;
  for (let i = 0; i <= k; i++) sum += Math.abs(v[i]) * norms[i];
  return sum;
}

function spectralNorm(square: Panel, scales: Float64Array): number {
  const n = scales.length;
  return kernels.spectralNorm(n, square.at, square.stride, upload(scales), allocate(2 * n));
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
    return Math.sqrt(kernels.dot(this.rows, this.panel.address(k), this.panel.address(k)));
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
    if (!panel) return;
    const columns = r.length - k;
    kernels.householderFold(
      rows,
      1,
      columns,
      panel.address(k),
      panel.stride,
      r.address(k, k),
      r.stride,
    );
  }
}

/** The working coefficients of each response, one after another. */
export function backSubstitute({ triangle }: Factor): Float64Array {
  const { unknowns, responses } = triangle.shape;
  return scoped(() => {
    const r = triangle.upload();
    const x = Panel.allocate(responses, unknowns);
    for (let k = 0; k < responses; k++) {
      for (let i = 0; i < unknowns; i++) x.set(k, i, r.get(i, unknowns + k));
      kernels.solveUpper(unknowns, r.at, r.stride, x.address(k));
    }
    return x.save();
  });
}
