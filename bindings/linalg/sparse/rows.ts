import type { Band, Pattern } from "../../core/band.js";
import { addProduct, axpy, type Vector } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { Panel } from "../../core/panel.js";
import { addGathered, addQuadraticForms, type Entries } from "../../core/sparse-ops.js";
import { upload, uploadIntegers } from "../../core/workspace.js";
import { entriesFor, isDense, type Stencil } from "./stencil.js";

/** Gives aᵀZa for some rows a of F, from an even one on. They are in a column that it reuses. */
export type QuadraticForm = (rows: number, first?: number) => Panel;

/** A tile's rows of [F Y], of which only the non-zeros of F are held. It lasts for one scope. */
export class SparseRows {
  /** The dense ones come last. */
  readonly stencils: readonly Stencil[];
  /** The values of each stencil, and then the responses. */
  readonly all: Panel;
  readonly values: readonly Panel[];
  readonly responses: Panel;

  constructor(stencils: readonly Stencil[], responses: number, height: number) {
    this.stencils = [...stencils.filter((own) => !isDense(own)), ...stencils.filter(isDense)];
    const count = stencils.reduce((sum, { offsets }) => sum + offsets.length, 0);
    this.all = Panel.allocate(count + responses, height);
    let end = 0;
    this.values = this.stencils.map(({ offsets: { length } }) =>
      this.all.slice((end += length) - length, length),
    );
    this.responses = this.all.slice(count);
  }

  evaluate(rows: number, roots: number | null): void {
    this.stencils.forEach((stencil, s) => stencil.evaluate(rows, roots, this.values[s]));
  }

  /** Returns a function that adds Fx to a column. */
  product(x: ArrayLike<number>): (rows: number, y: Vector) => void {
    const tables = this.stencils.map((stencil) => upload(entriesFor(stencil, x)));
    return (rows, y) =>
      this.stencils.forEach((stencil, s) => {
        const [values, table] = [this.values[s], tables[s]];
        if (isDense(stencil))
          return addProduct(
            rows,
            values,
            new Panel(table, 1, values.count, 0),
            new Panel(y, 1, rows, 0),
          );
        stencil.offsets.forEach((offset, k) =>
          addGathered(rows, values.address(k), stencil.starts, table + 8 * offset, y),
        );
      });
  }

  /** Each value of F's rows, with the places of its columns in a pattern's order. */
  entries({ positions }: Pattern): Entries[] {
    return this.stencils.flatMap(({ offsets, columns, starts }, s) => {
      const table = uploadIntegers(columns.map((k) => (k < 0 ? k : positions[k])));
      return offsets.map((offset, k) => ({
        values: this.values[s].address(k),
        starts,
        positions: table + 4 * offset,
      }));
    });
  }

  quadraticForm(z: Band): QuadraticForm {
    const entries = this.entries(z.shape.pattern);
    const sums = DDPanel.allocate(1, this.all.length);
    return (rows, first = 0) => {
      for (const half of [sums.high, sums.low]) half.view(0).fill(0, first, first + rows);
      addQuadraticForms(first, rows, entries, z, sums);
      axpy(rows, 1, sums.low.address(0, first), sums.high.address(0, first));
      return sums.high;
    };
  }
}
