import { axpy, columnSquares, householderUpdate, solveUpper, transpose } from "../core/blas.js";
import { isSafeSquare, norm } from "../core/numbers.js";
import type { OperationTable } from "../core/operation-table.js";
import { Panel, TILE_ROWS } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import type { Combination } from "./column-operations.js";
import { addFit, addRows, DenseFactor } from "./dense-factor.js";
import type { Solvable } from "./factor.js";
import { decideRank, type DenseRank, type RankRule } from "./rank.js";

/** How many rows of R are merged at a time, each group skipping its leading zeros. */
const MERGE_ROWS = 128;

/** Updated by Householder reflections, which are backward stable. */
export class QrFactor extends DenseFactor implements Solvable {
  readonly method = "qr";
  private norms?: Float64Array;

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
      const unknowns = combinations.length - this.shape.responses;
      return this.recombineSymmetric(combinations, unknowns).updated(old.length, columns);
    });
  }

  triangular(): this {
    return this;
  }

  triangularOf(combinations: readonly Combination[]): this {
    return this.recombine(combinations);
  }

  definite(): this {
    return this;
  }

  /** Decides which columns depend on earlier ones. The result holds the factor without them. */
  rank(rule: RankRule): DenseRank {
    return decideRank(this, rule);
  }

  /** R⁻¹QᵀY, response after response. An unknown whose pivot is zero gets zero. */
  solve(): Float64Array {
    const { unknowns, responses } = this.shape;
    return scoped(() => {
      const r = this.uploadPacked();
      const x = Panel.allocate(responses, unknowns);
      for (let k = 0; k < responses; k++) {
        for (let i = 0; i < unknowns; i++) x.set(k, i, r.get(i, unknowns + k));
        solveUpper(unknowns, r, x.address(k));
      }
      return x.save();
    });
  }

  misfit(x: Float64Array): (a: number, b: number) => number {
    const m = this.shape.unknowns;
    const excess = scoped(() => {
      const columns = this.columns();
      addFit(columns, x, -1);
      return columns.slice(m).save();
    });
    return (a, b) =>
      excess
        .subarray(a * m, (a + 1) * m)
        .reduce((sum, value, i) => sum + value * excess[b * m + i], this.residualGram(a, b));
  }

  /** The columns of [R QᵀY] in the workspace. */
  columns(): Panel {
    return this.upload().slice(0, this.shape.unknowns).transposed();
  }

  /** Their norms. Those of the responses are of their fitted parts. */
  columnNorms(): Float64Array {
    return (this.norms ??= this.measureColumns()).slice();
  }

  private measureColumns(): Float64Array {
    const { data, width, shape } = this;
    const norms = scoped(() => columnSquares(this.uploadPacked().slice(0, shape.unknowns)));
    for (let j = 0; j < width; j++) {
      // A sum of squares near overflow or underflow is taken again, with scaling.
      norms[j] = isSafeSquare(norms[j])
        ? Math.sqrt(norms[j])
        : norm(data, Math.min(j + 1, shape.unknowns), j, width);
    }
    return norms;
  }

  protected apply(operations: OperationTable, r: Panel): void {
    operations.applyToUpper(r.slice(0, this.shape.unknowns));
    operations.applyToSymmetric(r, this.shape.unknowns);
  }
}

/** The factor of the first so many unknowns alone. What the others explained joins the residual. */
export function truncated(factor: QrFactor, unknowns: number): QrFactor {
  const { shape } = factor;
  const skip = (k: number): number => (k < unknowns ? k : k + shape.unknowns - unknowns);
  const result = new QrFactor({ ...shape, unknowns });
  result.eachEntry((at, i, j) => {
    result.data[at] = factor.entry(skip(i), skip(j));
    for (let row = unknowns; i >= unknowns && row < shape.unknowns; row++)
      result.data[at] += factor.entry(row, skip(i)) * factor.entry(row, skip(j));
  });
  return result;
}

/** The factor of [F 0], with so many columns of zeros in place of Y. */
export function withZeroResponses(factor: QrFactor, responses: number): QrFactor {
  const { data, width } = factor;
  const { unknowns } = factor.shape;
  const result = new QrFactor({ unknowns, responses, members: 1 });
  for (let i = 0; i < unknowns; i++)
    result.data.set(data.subarray(i * width, i * width + unknowns), i * result.width);
  return result;
}
