import { axpy, householderUpdate, transpose } from "../core/blas.js";
import { norm } from "../core/numbers.js";
import { Panel, TILE_ROWS } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import type { ColumnOperation, Combination } from "./column-operations.js";
import { addRows, Factor } from "./factor.js";

/** How many rows of a triangle are merged at a time, each group skipping its leading zeros. */
const MERGE_ROWS = 128;

/** Updated by Householder reflections, which are backward stable. */
export class QrFactor extends Factor {
  readonly method = "qr";

  update(rows: number, panel: Panel, r: Panel): void {
    householderUpdate(rows, panel, r.slice(0, this.shape.unknowns));
    this.updateResidualGram(rows, panel, r);
  }

  add(other: Panel, r: Panel): void {
    const { unknowns } = this.shape;
    scoped(() => {
      const columns = Panel.allocate(r.length, unknowns > MERGE_ROWS ? TILE_ROWS : unknowns);
      for (let k = 0; k < unknowns; k += MERGE_ROWS) {
        const rows = Math.min(MERGE_ROWS, unknowns - k);
        transpose(other.trailing(k).slice(0, rows), columns.slice(k));
        householderUpdate(rows, columns.slice(k), r.trailing(k).slice(0, unknowns - k));
        this.updateResidualGram(rows, columns, r);
      }
    });
    addRows(other.slice(unknowns), r.slice(unknowns));
  }

  recombine(combinations: readonly Combination[]): this {
    return scoped(() => {
      const old = this.columns();
      const columns = Panel.allocate(combinations.length, old.length);
      combinations.forEach((combination, k) => {
        for (const [from, factor] of combination)
          axpy(old.length, factor, old.address(from), columns.address(k));
      });
      const result = this.recombineSymmetric(
        combinations,
        combinations.length - this.shape.responses,
      );
      const r = result.upload();
      result.update(old.length, columns, r);
      return result.like(r.save());
    });
  }

  triangular(): this {
    return this;
  }

  /** The norms of the columns of [R QᵀY]. */
  columnNorms(): Float64Array {
    const { data, width, shape } = this;
    return new Float64Array(width).map((_, j) =>
      norm(data, Math.min(j + 1, shape.unknowns), j, width),
    );
  }

  /** The factor of the first so many unknowns alone. */
  truncated(unknowns: number): QrFactor {
    const { data, width, shape } = this;
    const result = new QrFactor({ ...shape, unknowns });
    const skip = (k: number): number => (k < unknowns ? k : k + shape.unknowns - unknowns);
    result.eachEntry((at, i, j) => {
      result.data[at] = data[this.index(skip(i), skip(j))];
      for (let row = unknowns; i >= unknowns && row < shape.unknowns; row++) {
        result.data[at] += data[row * width + skip(i)] * data[row * width + skip(j)];
      }
    });
    return result;
  }

  /** The columns of [R QᵀY] in the workspace. */
  columns(): Panel {
    return this.upload().slice(0, this.shape.unknowns).transposed();
  }

  /** EᵀE for other coefficients than the best, given response after response, as a function like `residualGram`. */
  misfit(x: Float64Array): (a: number, b: number) => number {
    const { data, width } = this;
    const m = this.shape.unknowns;
    const excess = x.map((_, at) => {
      const [response, i] = [Math.floor(at / m), at % m];
      let sum = -data[i * width + m + response];
      for (let k = i; k < m; k++) sum += data[i * width + k] * x[response * m + k];
      return sum;
    });
    return (a, b) =>
      excess
        .subarray(a * m, (a + 1) * m)
        .reduce((sum, value, i) => sum + value * excess[b * m + i], this.residualGram(a, b));
  }

  /**
   * A source that lies right of its target would fill
   * the triangle, so it is first rotated into the top row, which costs only a subdiagonal.
   */
  transform(operations: readonly ColumnOperation[]): this {
    const result = this.like(this.data.slice());
    const { data, width } = result;
    const { unknowns } = this.shape;
    // The column that is in the top row, and up to which there is a subdiagonal.
    let raised = 0;
    const lower = (): void => {
      for (let k = 0; k < raised; k++) result.annihilate(k + 1, k);
      raised = 0;
    };
    for (const { target, source, factor } of operations) {
      if (target === raised && source < target) lower();
      if (source > target && source !== raised) {
        lower();
        for (let row = (raised = source); row > 0; row--) result.annihilate(row, source);
      }
      const keep = target === source ? 0 : 1;
      const last = source < raised ? source + 1 : Math.min(source, unknowns - 1);
      for (let row = last * width; row >= 0; row -= width) {
        data[row + target] = keep * data[row + target] + factor * data[row + source];
      }
      if (source >= unknowns) result.scaleCross(target, factor, unknowns);
    }
    lower();
    // The reflectors rely on a diagonal that is not negative, and the sign of a row is free.
    for (let k = 0; k < unknowns; k++) {
      if (data[k * (width + 1)] >= 0) continue;
      for (let at = k * (width + 1); at < (k + 1) * width; at++) data[at] = -data[at];
    }
    return result;
  }

  /** Clears an entry by a Givens rotation of its row and the one above. */
  private annihilate(row: number, column: number): void {
    const { data, width } = this;
    const [above, below] = [(row - 1) * width, row * width];
    if (data[below + column] === 0) return;
    const length = Math.hypot(data[above + column], data[below + column]);
    const [cosine, sine] = [data[above + column] / length, data[below + column] / length];
    for (let j = row - 1; j < width; j++) {
      const upper = data[above + j];
      data[above + j] = cosine * upper + sine * data[below + j];
      data[below + j] = cosine * data[below + j] - sine * upper;
    }
    data[below + column] = 0;
  }
}
