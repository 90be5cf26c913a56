import { checkOptions } from "../../core/checks.js";
import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { checkNotEmpty, makeBatch } from "../../data/batch.js";
import { readTable } from "../../data/forms.js";
import type { Column, Data } from "../../data/types.js";
import { type AffineMap, makeAffineMap } from "../../design/preconditioning/affine-map.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { Shifted } from "../../design/preconditioning/shifted.js";
import { GramFactor } from "../../linalg/gram-factor.js";
import { factorPass } from "../../passes/factor.js";
import { runPass } from "../../passes/pass.js";
import { Reader } from "../../passes/tiles/reader.js";
import { plainDesign } from "./plain.js";

export interface Gram<Rhs = Float64Array | undefined> {
  /** FᵀWF, m×m, with both triangles filled. */
  readonly gram: Float64Array;
  /** FᵀWY, m×q, if y was given. */
  readonly rhs: Rhs;
}

/** The normal equations of F, summed pairwise. Matrices come back row-major. */
export function gram(
  F: Data,
  options: { readonly y: Data; readonly weights?: Column },
): Gram<Float64Array>;
export function gram(F: Data, options?: { readonly y?: Data; readonly weights?: Column }): Gram;
export function gram(F: Data, options?: unknown): Gram {
  const given = checkOptions("options", options, ["y", "weights"]);
  const y = given.y === undefined ? null : readTable("y", given.y);
  const batch = checkNotEmpty(makeBatch(readTable("F", F), y, given));
  const design = plainDesign(batch);
  const { unknowns: m, responses: q } = design;

  const unchanged = (count: number): AffineMap[] => tabulate(count, () => makeAffineMap(0, 0));
  const preconditioner = new Preconditioner(
    design,
    [new Shifted(unchanged(m), -1, null)],
    unchanged(q),
    0,
  );
  const request = {
    pass: factorPass,
    args: { preconditioner, method: "cholesky" as const },
    reading: {},
  };
  const { state } = scoped(() => runPass(request, new Reader(design, batch)));
  const sums = new GramFactor(design.shape, state as Float64Array);
  const block = (first: number, columns: number): Float64Array =>
    new Float64Array(m * columns).map(
      (_, at) => sums.data[sums.index(Math.floor(at / columns), first + (at % columns))],
    );
  return { gram: block(0, m), rhs: y ? block(m, q) : undefined };
}
