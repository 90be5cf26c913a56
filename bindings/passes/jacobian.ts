import { Panel } from "../core/panel.js";
import type { Tangent } from "../design/curves/tangent.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import type { Pass } from "./pass.js";

/** A curve's columns are its derivatives in each parameter, and then its values. */
export interface Inspection {
  readonly rows: number;
  /** The largest magnitude in each column. */
  readonly largest: readonly number[];
  /** The first entry that is not finite. */
  readonly fault: { readonly row: number; readonly column: number; readonly value: number } | null;
}

/** Looks at a curve row by row, to learn why it could not be factored. */
export const jacobianPass: Pass<{ readonly preconditioner: Preconditioner }, Inspection> = {
  name: "jacobian",

  start(reader, { preconditioner }) {
    const { design, tile, batch } = reader;
    const p = design.unknowns;
    const columns = Panel.allocate(p + 1, tile.height);
    const evaluators = (preconditioner.equations as Tangent[]).map(({ curve, place }, e) => {
      const evaluate = curve.load(
        e,
        reader.inputs[e],
        columns.address(p),
        columns.slice(0, p),
        place.fixed,
      );
      return (rows: number) => evaluate(rows, place);
    });
    const largest = new Array<number>(p + 1).fill(0);
    let fault: Inspection["fault"] = null;
    return {
      visit: (rows) =>
        evaluators.forEach((evaluate, e) => {
          evaluate(rows);
          reader.blocks?.mask(e, columns);
          for (let i = 0; i < rows; i++) {
            for (let column = p; column >= 0; column--) {
              const value = columns.get(column, i);
              if (Number.isFinite(value))
                largest[column] = Math.max(largest[column], Math.abs(value));
              else fault ??= { row: tile.position(i), column, value };
            }
          }
        }),
      finish: () => ({ rows: batch.x.rows, largest, fault }),
    };
  },

  merge: (a, b) => ({
    rows: a.rows + b.rows,
    largest: a.largest.map((own, k) => Math.max(own, b.largest[k])),
    fault: a.fault ?? (b.fault && { ...b.fault, row: a.rows + b.fault.row }),
  }),
};
