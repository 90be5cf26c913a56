/** A vector of which less than this share is left by the earlier ones depends on them. */
const DEPENDENT = 1e-9;

/** Gaussian elimination on equations that come one at a time, of which it keeps the independent ones. */
export class Echelon {
  rank = 0;
  /** Each kept equation, less the earlier ones and over its pivot, with its right side last. */
  private readonly rows: Float64Array;
  private readonly pivots: Int32Array;

  constructor(
    private readonly unknowns: number,
    most = unknowns,
  ) {
    this.rows = new Float64Array(most * (unknowns + 1));
    this.pivots = new Int32Array(most);
  }

  /** Whether the equation that begins at `source[first]` was kept. */
  add(source: Float64Array, first: number): boolean {
    const { rows, pivots, rank, unknowns: m } = this;
    const at = rank * (m + 1);
    let size = 0;
    for (let j = 0; j <= m; j++) rows[at + j] = source[first + j];
    for (let j = 0; j < m; j++) size = Math.max(size, Math.abs(rows[at + j]));
    for (let i = 0, from = 0; i < rank; i++, from += m + 1) {
      const factor = rows[at + pivots[i]];
      if (factor !== 0) for (let j = 0; j <= m; j++) rows[at + j] -= factor * rows[from + j];
    }
    let column = 0;
    for (let j = 1; j < m; j++)
      if (Math.abs(rows[at + j]) > Math.abs(rows[at + column])) column = j;
    const pivot = rows[at + column];
    if (!(Math.abs(pivot) > DEPENDENT * size)) return false;
    for (let j = 0; j <= m; j++) rows[at + j] /= pivot;
    pivots[this.rank++] = column;
    return true;
  }

  /** Writes a solution of the kept equations, which is zero where there is no pivot. */
  solve(x: Float64Array): void {
    const { rows, pivots, unknowns: m } = this;
    x.fill(0);
    for (let i = this.rank - 1; i >= 0; i--) {
      let sum = rows[i * (m + 1) + m];
      for (let j = 0; j < m; j++) sum -= rows[i * (m + 1) + j] * x[j];
      x[pivots[i]] = sum;
    }
  }
}
