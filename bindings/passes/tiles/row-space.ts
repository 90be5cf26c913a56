import { addProduct, axpy, multiply, rowProducts } from "../../core/blas.js";
import { norm } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";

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
