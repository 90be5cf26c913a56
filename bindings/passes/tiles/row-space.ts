import { addProduct, axpy, multiply, rowProducts, type Vector } from "../../core/blas.js";
import { norm } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import type { QuadraticForm } from "../../core/sparse-ops.js";
import type { SparseRows } from "../../linalg/sparse/rows.js";

/**
 * Tells which rows of a working design lie outside the span of the rows that were fitted, so that
 * their values would depend on which terms happened to be dropped. The test is ‖Nᵀa‖ > ‖Kᵀa‖: see
 * `scaledNullVectors`. It lasts for one scope.
 */
export class RowSpace {
  /** The non-zeros of each column of N. */
  private readonly nullVectors: (readonly [column: number, value: number])[][] = [];
  /** ‖K‖², by which ‖a‖² bounds ‖Kᵀa‖² from above. */
  private readonly reach: number;
  private readonly work: Panel;

  constructor(
    n: Panel,
    private readonly k: Panel,
    height: number,
  ) {
    for (let j = 0; j < n.count; j++)
      this.nullVectors.push([...n.view(j).entries()].filter(([, value]) => value !== 0));
    this.reach = norm(k.save()) ** 2;
    this.work = Panel.allocate(4, height);
  }

  /** The positions of those rows. Nearly all are decided without the O(m²) that ‖Kᵀa‖ costs. */
  outside(rows: number, panel: Panel): number[] {
    const { k, work } = this;
    const [product, departure, lower, upper] = [0, 1, 2, 3].map((j) => work.slice(j, 1));
    const addSquare = (sum: Panel): void => {
      multiply(rows, product.at, product.at, product.at);
      axpy(rows, 1, product.at, sum.at);
      product.fill(0);
    };
    work.fill(0);
    for (const entries of this.nullVectors) {
      for (const [column, value] of entries) axpy(rows, value, panel.address(column), product.at);
      addSquare(departure);
    }
    const own = panel.slice(0, k.length);
    rowProducts(rows, own, own, upper.at);

    // The first column of K is enough for most rows.
    const [departures, lowers, uppers] = [departure, lower, upper].map((sum) => sum.view(0, rows));
    for (let j = 0; ; j++) {
      addProduct(rows, panel, k.slice(j, 1), product);
      addSquare(lower);
      const suspects: number[] = [];
      for (let i = 0; i < rows; i++) if (!(departures[i] <= lowers[i])) suspects.push(i);
      const isOpen = (i: number): boolean => departures[i] <= this.reach * uppers[i];
      if (j === k.count - 1 || !suspects.some(isOpen)) return suspects;
    }
  }
}

/** The same test for sparse rows, on which ‖Kᵀa‖² is a quadratic form. N has a single column. */
export class SparseRowSpace {
  private readonly addDepartures: (rows: number, y: Vector) => void;
  private readonly departures: Panel;

  constructor(
    rows: SparseRows,
    nullVector: Float64Array,
    private readonly quadraticForm: QuadraticForm,
  ) {
    this.addDepartures = rows.product(nullVector);
    this.departures = Panel.allocate(1, rows.height);
  }

  /** The positions of those among the rows as they now are, for which `counts` holds. */
  outside(rows: number, counts: (i: number) => boolean = () => true): number[] {
    this.addDepartures(rows, this.departures.fill(0).at);
    const departures = this.departures.view(0, rows);
    const outside: number[] = [];
    for (let i = 0; i < rows; i++) {
      if (departures[i] === 0 || !counts(i)) continue;
      if (!(departures[i] ** 2 <= this.quadraticForm(i + 1, i).get(0, i))) outside.push(i);
    }
    return outside;
  }
}
