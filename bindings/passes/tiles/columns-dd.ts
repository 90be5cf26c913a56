import { addProduct } from "../../core/blas.js";
import { type Bits, type Columns, DDPanel } from "../../core/dd-panel.js";
import { OperationTable } from "../../core/operation-table.js";
import { addScatteredDD, gatherDD } from "../../core/sparse-ops.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { WorkingBasis } from "../../design/preconditioning/working-basis.js";
import { type ColumnOperation, compensate, inverted } from "../../linalg/column-operations.js";
import { entriesFor, renumbered, type Stencil } from "../../linalg/sparse/stencil.js";
import type { Reader } from "./reader.js";

interface Piece {
  /** Its columns are numbered as the unknowns. */
  readonly stencil: Stencil;
  readonly values: DDPanel;
  /** At each of the stencil's places: every vector's coefficient with its sign changed, and its sum. */
  readonly negated: DDPanel;
  readonly sums: DDPanel;
}

/** Whether every row has a value at every place. */
const isFull = ({ offsets, columns }: Stencil): boolean => offsets.length === columns.length;

/** An equation's working columns F on a tile in double-double, and their products. It lasts for one scope. */
export class ColumnsDD {
  private readonly pieces: Piece[];
  private readonly term: DDPanel;
  /** Present if doubles hold the columns without error. Then they are made where the inputs lie. */
  private readonly plain: Columns | null;
  private readonly basis: WorkingBasis;
  /** Takes the coefficients of the stencils' columns to the working ones. */
  private readonly differencing: readonly ColumnOperation[];

  /**
   * @param working The vectors that F multiplies.
   * @param count How many vectors z there are.
   */
  constructor(
    private readonly reader: Reader,
    private readonly preconditioner: Preconditioner,
    private readonly equation: number,
    working: DDPanel,
    count: number,
  ) {
    const { design, tile } = reader;
    const { first, step } = design.equations[equation];
    const [basis, inputs] = [preconditioner.equations[equation], reader.inputs[equation]];
    const stencils = design.shape.pattern
      ? basis.stencils(inputs, tile.height, "local")
      : [basis.denseStencil(inputs, tile.height)];
    this.differencing = design.shape.pattern ? preconditioner.operations("differencing") : [];
    const x = DDPanel.from(working.halves.save(), design.unknowns);
    new OperationTable(inverted(this.differencing)).applyToEach(x);
    this.basis = basis;
    const unshifted = design.identity && basis.operations("uncentring").length === 0;
    this.plain =
      unshifted && !reader.blocks && !design.shape.pattern
        ? { high: design.workingPanel(tile.x).slice(0, basis.size), gap: 0 }
        : null;
    this.term = DDPanel.allocate(1, tile.height);
    this.pieces = stencils.map((own) => {
      const stencil = renumbered(own, (k) => first + k * step);
      const values = DDPanel.allocate(this.plain ? 0 : stencil.offsets.length, tile.height);
      const negated = DDPanel.allocate(x.high.count, stencil.columns.length);
      for (let k = 0; k < x.halves.count; k++)
        negated.halves.view(k).set(entriesFor(stencil, x.halves.view(k)).map((value) => -value));
      return { stencil, values, negated, sums: DDPanel.allocate(count, stencil.columns.length) };
    });
  }

  /** It may destroy the tile's inputs. */
  evaluate(rows: number): void {
    if (this.plain) return this.basis.evaluate(rows, this.reader.inputs[0], null, this.plain.high);
    for (const { stencil, values } of this.pieces) {
      stencil.evaluateDD(rows, values);
      this.preconditioner.effects?.subtractDD(rows, this.reader.inputs[0], values, 0);
      this.reader.blocks?.mask(this.equation, values.halves);
    }
  }

  /** r −= Fx for vector v. With 53 bits, dense columns are taken from its high part alone. */
  subtractFit(rows: number, v: number, r: DDPanel, bits: Bits): void {
    const { term } = this;
    for (const { stencil, values, negated } of this.pieces) {
      const [columns, x] = [this.plain ?? values, negated.slice(v, 1)];
      if (!isFull(stencil)) {
        stencil.offsets.forEach((offset, k) => {
          gatherDD(rows, stencil.starts, x, offset, term);
          r.addProducts(rows, 0, term, values, k);
        });
      } else if (bits === 53) addProduct(rows, columns.high, x.high, r.high, 1);
      else r.addCombination(rows, columns, x);
    }
  }

  /** Adds Fᵀz to the sums of vector v. */
  correlate(rows: number, v: number, z: DDPanel, bits: Bits): void {
    for (const { stencil, values, sums } of this.pieces) {
      const own = sums.slice(v, 1);
      if (isFull(stencil)) own.addDots(rows, this.plain ?? values, z, bits);
      else
        stencil.offsets.forEach((offset, k) =>
          addScatteredDD(rows, values.slice(k, 1), z, stencil.starts, own, offset),
        );
    }
  }

  /** Adds Fᵀz for the working columns to each vector of a panel. */
  finish(out: DDPanel): void {
    const toWorking = new OperationTable(compensate(this.differencing));
    const own = DDPanel.allocate(1, out.high.length);
    for (let v = 0; v < out.high.count; v++) {
      for (const { stencil, sums } of this.pieces) {
        own.fill(0, 0);
        stencil.columns.forEach((unknown, place) => {
          if (unknown < 0) return;
          own.high.set(0, unknown, sums.high.get(v, place));
          own.low.set(0, unknown, sums.low.get(v, place));
        });
        out.add(v, 1, own, 0);
      }
      toWorking.applyToVector(out.slice(v, 1));
    }
  }
}
