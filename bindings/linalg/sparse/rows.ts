import type { Band, Pattern } from "../../core/band.js";
import { addProduct, type Vector } from "../../core/blas.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import {
  addGathered,
  type Entries,
  type QuadraticForm,
  quadraticForm,
} from "../../core/sparse-ops.js";
import { upload, uploadIntegers } from "../../core/workspace.js";
import { afterOperations, type ColumnOperation, inverted } from "../column-operations.js";
import { entriesFor, isDense, type Stencil } from "./stencil.js";

/**
 * A tile's rows of [F Y], of which only the non-zeros of F are held. Those are in the local form, but the
 * vectors and matrices that they meet are given for the working columns. It lasts for one scope.
 */
export class SparseRows {
  /** The dense ones come last. */
  readonly stencils: readonly Stencil[];
  /** The values of each stencil, and then the responses. */
  readonly all: Panel;
  readonly values: readonly Panel[];
  readonly responses: Panel;

  /** @param differencing It takes the coefficients of the stencils' columns to the working ones. */
  constructor(
    stencils: readonly Stencil[],
    readonly differencing: readonly ColumnOperation[],
    responses: number,
    readonly height: number,
  ) {
    this.stencils = [...stencils.filter((own) => !isDense(own)), ...stencils.filter(isDense)];
    const count = stencils.reduce((sum, { offsets }) => sum + offsets.length, 0);
    this.all = Panel.allocate(count + responses + 5, TILE_ROWS).slice(0, count + responses);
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
  product(working: ArrayLike<number>): (rows: number, y: Vector) => void {
    const x = afterOperations(inverted(this.differencing), working);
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

  /** It overwrites Z. */
  quadraticForm(z: Band): QuadraticForm {
    z.transform(inverted(this.differencing));
    return quadraticForm(this.entries(z.shape.pattern), z, this.height);
  }
}
