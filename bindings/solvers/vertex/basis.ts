import { plus } from "../../core/double-double.js";
import { NumericalError } from "../../core/errors.js";
import type { Matrix } from "./matrix.js";

/** In place p of a basis, this stands for the equation that holds unknown p at its starting value. */
export const ARTIFICIAL = -1;

/** A difference that is this small beside its operands is taken for zero, which keeps the edges sparse. */
const CANCELLED = 2 ** -48;

/** A pivot must be this many times its own error. */
const PIVOT_MARGIN = 256;

/** Refinement gains at most 16 digits a step, and the unknowns may span all the range of a double. */
const MAX_REFINEMENTS = 48;

/** An unknown is known to double-double precision only beside the terms that cancelled in it. */
const CANCELLATION = 2 ** -36;

/** A vertex in double-double, with the size at which each unknown counts as rounded. */
export interface Point {
  readonly high: Float64Array;
  readonly low: Float64Array;
  readonly sizes: Float64Array;
}

export const tooDependent = (): NumericalError =>
  new NumericalError(
    "the weighted terms are too nearly dependent for the minimum to be verified. " +
      "Remove a term, raise rankTolerance, or narrow the range of the weights.",
  );

/**
 * The m rows B that a vertex fits exactly, and the columns of B⁻¹. Those are its *edges*: edge p changes the fitted
 * value of row p by 1, and leaves the other rows of B as they are.
 */
export class Basis {
  /** Edge after edge. */
  private readonly edges: Float64Array;
  private readonly views: Float64Array[] = [];
  /** The norm of each, for columns of unit norm. */
  readonly lengths: Float64Array;
  /** aᵀB⁻¹ for the row a that was last expressed. */
  readonly coordinates: Float64Array;
  private readonly m: number;
  private readonly support: Int32Array;
  /** The norms of A's columns. They make every choice independent of units. */
  private readonly scales: Float64Array;

  /** @param rows It is changed in place. */
  constructor(
    private readonly a: Matrix,
    readonly rows: Int32Array,
  ) {
    const m = (this.m = rows.length);
    this.edges = new Float64Array(m * m);
    this.lengths = new Float64Array(m);
    this.coordinates = new Float64Array(m);
    this.support = new Int32Array(m);
    this.scales = a.columnNorms().map((norm) => norm || 1);
  }

  edge(p: number): Float64Array {
    return (this.views[p] ??= this.edges.subarray(p * this.m, (p + 1) * this.m));
  }

  /** Computes the edges afresh, by Gauss and Jordan's elimination with partial pivoting. Rows may change places. */
  invert(): void {
    const { m, rows, edges, lengths, coordinates } = this;
    const wanted = rows.slice();
    edges.fill(0);
    for (let p = 0; p < m; p++) edges[p * m + p] = 1;
    lengths.set(this.scales);
    rows.fill(ARTIFICIAL);
    for (const i of wanted) {
      if (i === ARTIFICIAL) continue;
      this.express(i);
      let [place, largest] = [-1, 0];
      for (let p = 0; p < m; p++) {
        if (rows[p] !== ARTIFICIAL || wanted[p] === ARTIFICIAL) continue;
        const size = Math.abs(coordinates[p]) / lengths[p];
        if (size > largest) [place, largest] = [p, size];
      }
      if (place < 0) throw tooDependent();
      this.exchange(place, i);
    }
  }

  /** Finds the `coordinates` of row i. */
  express(i: number): void {
    const { a, m, edges, coordinates } = this;
    for (let p = 0; p < m; p++) {
      const sum = a.dot(i, edges, p * m);
      coordinates[p] = sum !== 0 && Math.abs(sum) > CANCELLED * a.size(i, edges, p * m) ? sum : 0;
    }
  }

  /** The least that coordinate p of that row must be to serve as a pivot. It follows from how far edge p misses the rows of B. */
  leastPivot(p: number, i: number): number {
    const { a, m, rows, edges, coordinates } = this;
    let error = Number.EPSILON * a.size(i, edges, p * m);
    for (let q = 0; q < m; q++) {
      if (coordinates[q] === 0 || rows[q] === ARTIFICIAL) continue;
      const miss = Math.abs(a.dot(rows[q], edges, p * m) - Number(q === p));
      error += Math.abs(coordinates[q]) * (miss + Number.EPSILON * a.size(rows[q], edges, p * m));
    }
    return PIVOT_MARGIN * error;
  }

  /** out += B⁻ᵀv, at the cost of the non-zeros of v. */
  addTransposed(v: Float64Array, out: Float64Array): void {
    const { m, edges } = this;
    for (let j = 0; j < m; j++) {
      const factor = v[j];
      if (factor !== 0) for (let p = 0; p < m; p++) out[p] += factor * edges[p * m + j];
    }
  }

  /** The vertex, refined until the rows of B hold in double-double. */
  solve(y: Float64Array, start: Float64Array): Point {
    const { a, m, rows, edges } = this;
    const [high, low, sizes, step] = [0, 1, 2, 3].map(() => new Float64Array(m));
    for (let count = 0; count < MAX_REFINEMENTS; count++) {
      step.fill(0);
      for (let j = 0; j < m; j++) sizes[j] = Math.abs(high[j]);
      const terms = sizes.slice();
      for (let p = 0; p < m; p++) {
        const i = rows[p];
        const r = i === ARTIFICIAL ? start[p] - high[p] - low[p] : a.residual(i, y[i], high, low);
        const size = CANCELLATION * (i === ARTIFICIAL ? terms[p] : a.size(i, terms));
        for (let j = 0; j < m; j++) {
          step[j] += r * edges[p * m + j];
          sizes[j] += size * Math.abs(edges[p * m + j]);
        }
      }
      let settled = true;
      for (let j = 0; j < m; j++) {
        [high[j], low[j]] = plus([high[j], low[j]], [step[j], 0]);
        settled &&= Math.abs(step[j]) <= (Number.EPSILON / 4) * sizes[j];
      }
      if (settled) return { high, low, sizes };
    }
    throw tooDependent();
  }

  /** Puts the row that was last expressed, i, in place p. */
  exchange(p: number, i: number): void {
    const { m, edges, lengths, coordinates, support, scales } = this;
    let count = 0;
    for (let j = 0; j < m; j++) {
      if (edges[p * m + j] === 0) continue;
      edges[p * m + j] /= coordinates[p];
      support[count++] = j;
    }
    lengths[p] /= Math.abs(coordinates[p]);
    for (let q = 0; q < m; q++) {
      if (q === p || coordinates[q] === 0) continue;
      for (let k = 0; k < count; k++) {
        const change = coordinates[q] * edges[p * m + support[k]];
        const entry = edges[q * m + support[k]] - change;
        edges[q * m + support[k]] = Math.abs(entry) > CANCELLED * Math.abs(change) ? entry : 0;
      }
      let squares = 0;
      for (let j = 0; j < m; j++) squares += (scales[j] * edges[q * m + j]) ** 2;
      lengths[q] = Math.sqrt(squares);
    }
    this.rows[p] = i;
  }
}
