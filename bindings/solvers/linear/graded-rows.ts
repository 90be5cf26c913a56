import { householderUpdate } from "../../core/blas.js";
import { norm, tabulate } from "../../core/numbers.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import { independentColumns } from "../../linalg/independent-columns.js";

/** F = QB, where Q has orthonormal columns and B has independent rows. */
export interface GradedRows {
  readonly q: Panel;
  /** The columns of B. */
  readonly columns: Panel;
  /** How many times larger the errors of a row of B may be than its own rounding. */
  readonly growth: number;
}

/**
 * A QR factorisation that takes the largest columns first. One that dwarfs the rest makes all the rows of F
 * parallel, but only the first row of B has any of it. Returns null if it finds a lower rank. It allocates.
 *
 * @param weights The size of a column is its norm divided by this.
 */
export function gradeRows(
  f: Panel,
  weights: Float64Array,
  rank: number,
  tolerance: number,
): GradedRows | null {
  const { count: m, length: n } = f;
  const sizes = weights.map((weight, k) => norm(f.view(k)) / Math.abs(weight));
  const order = tabulate(m, (k) => k).sort((a, b) => sizes[b] - sizes[a]);
  const rule = { preconditioner: null, tolerance, maxRank: rank };
  const { kept, inverseNorm } = independentColumns(f, order, rule);
  if (kept.length < rank) return null;

  // Reflecting the identity too gives Qᵀ.
  const all = Panel.allocate(rank + m + n, Math.max(n, TILE_ROWS));
  [...kept, ...tabulate(m, (k) => k)].forEach((k, i) => all.view(i).set(f.view(k)));
  for (let i = 0; i < n; i++) all.set(rank + m + i, i, 1);
  const r = Panel.allocate(rank, all.count);
  householderUpdate(n, all, r);
  const reflected = r.transposed();
  const columns = reflected.slice(rank, m);
  kept.forEach((k, i) => columns.copy(k, reflected, i));
  const q = reflected.slice(rank + m).transposed();
  // A large column that was passed over leaves its rounding in every row.
  const passed = sizes[order.find((k, i) => k !== kept[i]) as number];
  return { q, columns, growth: inverseNorm * Math.max(1, passed / sizes[kept[rank - 1]]) };
}
