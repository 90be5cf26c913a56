import { DDPanel } from "../../core/dd-panel.js";
import { plus } from "../../core/double-double.js";
import type { Panel } from "../../core/panel.js";
import { addScatteredDD, gatherDD } from "../../core/sparse-ops.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { entriesFor, isDense, renumbered, type Stencil } from "../../linalg/sparse/stencil.js";
import type { Reader } from "./reader.js";

interface Piece {
  /** Its columns are numbered as the unknowns. */
  readonly stencil: Stencil;
  readonly values: DDPanel;
  /** Unless it is dense: each vector's coefficients with their signs changed, and its sums, at the stencil's places. */
  readonly tables: { readonly negated: DDPanel; readonly sums: DDPanel } | null;
}

/** An equation's working columns F on a tile in double-double, and their products. It lasts for one scope. */
export class ColumnsDD {
  private readonly pieces: Piece[];
  private readonly term: DDPanel;

  /**
   * @param x The vectors that F multiplies.
   * @param sums For each, where Fᵀz is summed, as pairs of a high and a low part.
   */
  constructor(
    private readonly reader: Reader,
    preconditioner: Preconditioner,
    private readonly equation: number,
    private readonly x: DDPanel,
    private readonly sums: Panel,
  ) {
    const { design, tile } = reader;
    const { first, step } = design.equations[equation];
    const [basis, inputs] = [preconditioner.equations[equation], reader.inputs[equation]];
    const stencils = design.shape.pattern
      ? basis.stencils(inputs, tile.height, "working")
      : [basis.denseStencil(inputs, tile.height)];
    this.term = DDPanel.allocate(1, tile.height);
    this.pieces = stencils.map((own) => {
      const stencil = renumbered(own, (k) => first + k * step);
      const values = DDPanel.allocate(stencil.offsets.length, tile.height);
      if (isDense(stencil)) return { stencil, values, tables: null };
      const [negated, sums] = [0, 1].map(() =>
        DDPanel.allocate(x.high.count, stencil.columns.length),
      );
      for (let k = 0; k < x.halves.count; k++)
        negated.halves.view(k).set(entriesFor(stencil, x.halves.view(k)).map((value) => -value));
      return { stencil, values, tables: { negated, sums } };
    });
  }

  evaluate(rows: number): void {
    for (const { stencil, values } of this.pieces) {
      stencil.evaluateDD(rows, values);
      this.reader.blocks?.mask(this.equation, values.halves);
    }
  }

  /** r −= Fx for vector v. */
  subtractFit(rows: number, v: number, r: DDPanel): void {
    const { term } = this;
    for (const { stencil, values, tables } of this.pieces) {
      stencil.offsets.forEach((offset, k) => {
        if (tables) {
          gatherDD(rows, stencil.starts, tables.negated.slice(v, 1), offset, term);
          r.addProducts(rows, 0, term, values, k);
        } else if (stencil.columns[offset] >= 0) {
          const [high, low] = this.x.get(v, stencil.columns[offset]);
          if (high !== 0) r.addScaled(rows, 0, [-high, -low], values, k);
        }
      });
    }
  }

  /** Adds Fᵀz to the sums of vector v. */
  correlate(rows: number, v: number, z: DDPanel): void {
    const { term } = this;
    for (const { stencil, values, tables } of this.pieces) {
      stencil.offsets.forEach((offset, k) => {
        if (tables) {
          term.copy(0, z, 0);
          term.multiply(rows, 0, values, k);
          addScatteredDD(rows, term, stencil.starts, tables.sums.slice(v, 1), offset);
        } else if (stencil.columns[offset] >= 0) {
          values.addProductTo(rows, k, z, 0, this.sums.address(v, 2 * stencil.columns[offset]));
        }
      });
    }
  }

  /** Completes the sums. */
  finish(): void {
    const { sums } = this;
    for (const { stencil, tables } of this.pieces) {
      for (let v = 0; tables && v < sums.count; v++) {
        stencil.columns.forEach((unknown, place) => {
          if (unknown < 0) return;
          const before = [sums.get(v, 2 * unknown), sums.get(v, 2 * unknown + 1)] as const;
          plus(before, tables.sums.get(v, place)).forEach((half, i) =>
            sums.set(v, 2 * unknown + i, half),
          );
        });
      }
    }
  }
}
