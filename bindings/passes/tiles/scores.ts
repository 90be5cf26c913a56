// An observation's whitened rows A, one for each equation, have residuals e. Its *score* is Aᵀe, and its block
// of the hat matrix is H = A K Kᵀ Aᵀ, where K Kᵀ = (FᵀWF)⁻¹.

import { Band, type BandShape } from "../../core/band.js";
import { addProduct, rowProducts } from "../../core/blas.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { sumScaledRows } from "../../core/tile-ops.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Sink } from "../../linalg/pairwise.js";
import { SparseRows } from "../../linalg/sparse/rows.js";
import type { Reader } from "./reader.js";
import { SparseWhitener, Whitener } from "./whiten.js";

export interface Scoring {
  readonly preconditioner: Preconditioner;
  /** The working coefficients, response after response. */
  readonly working: Float64Array;
}

/** It lasts for one scope. */
export interface Scores {
  /** Column a·responses + v holds whitened row a of response v. They may be rescaled before the scores are taken. */
  readonly residuals: Panel;
  /** Where the scores lie, if only their non-zeros are held. */
  readonly sparse?: SparseRows;
  /** The whitened rows [A y] of such a design. */
  readonly whitened?: SparseRows;
  /** Takes in the reader's tile, and may destroy it. */
  load(rows: number): void;
  /** Response v's, in a panel that the caller may destroy. */
  of(rows: number, v: number): Panel;
  /** Given K, or a sparse fit's selected inverse, returns a function that writes the upper triangle of each H. */
  hat(inverse: Float64Array): (rows: number, out: Panel) => void;
}

/** @param watch It is shown each panel of whitened rows [A y], which it must leave as it is. */
export function denseScores(
  reader: Reader,
  { preconditioner, working }: Scoring,
  watch?: Sink,
): Scores {
  const { unknowns: m, responses, equations } = reader.design;
  const depth = equations.length;
  const columns = (count: number): Panel => Panel.allocate(count, reader.tile.height);
  const whitener = new Whitener(reader, preconditioner);
  const x = Panel.from(working, responses, m);
  const [residuals, scores] = [depth * responses, m].map(columns);
  // A single whitened row stays where it is emitted.
  let a = columns(depth > 1 ? depth * m : 0);
  return {
    residuals,
    load(rows) {
      let row = 0;
      whitener.emit(rows, (_, panel) => {
        watch?.(rows, panel);
        for (let v = 0; v < responses; v++) residuals.copy(row * responses + v, panel, m + v);
        addProduct(rows, panel, x, residuals.slice(row * responses), -1);
        if (depth === 1) a = panel;
        else for (let k = 0; k < m; k++) a.copy(row * m + k, panel, k);
        row++;
      });
    },
    of(rows, v) {
      sumScaledRows(rows, residuals.slice(v, depth), a, scores);
      return scores;
    },
    hat(inverse) {
      const k = Panel.from(inverse, m, m);
      const z = tabulate(depth, () => columns(m));
      return (rows, out) =>
        z.forEach((own, j) => {
          addProduct(rows, a.slice(j * m), k, own.fill(0));
          for (let i = 0; i <= j; i++) rowProducts(rows, z[i], own, out.address(i * depth + j));
        });
    },
  };
}

export function sparseScores(reader: Reader, { preconditioner, working }: Scoring): Scores {
  const { unknowns: m, responses, shape } = reader.design;
  const whitener = new SparseWhitener(reader, preconditioner);
  const a = whitener.rows;
  const subtractions = tabulate(responses, (v) =>
    a.product(working.slice(v * m, (v + 1) * m).map((value) => -value)),
  );
  const residuals = Panel.allocate(responses, reader.tile.height);
  const sparse = new SparseRows(a.stencils, a.differencing, 0, a.height);
  return {
    residuals,
    sparse,
    whitened: a,
    load(rows) {
      whitener.fill(rows);
      subtractions.forEach((subtract, v) => {
        residuals.view(v).set(a.responses.view(v, rows));
        subtract(rows, residuals.address(v));
      });
    },
    of(rows, v) {
      sumScaledRows(rows, residuals.slice(v, 1), a.all, sparse.all);
      return sparse.all;
    },
    hat(inverse) {
      const quadraticForm = a.quadraticForm(Band.from(shape as BandShape, inverse));
      return (rows, out) => out.copy(0, quadraticForm(rows), 0);
    },
  };
}
