import { checkOptions } from "../../core/checks.js";
import { checkNotEmpty, makeBatch } from "../../data/batch.js";
import { readTable } from "../../data/forms.js";
import type { Column, Data } from "../../data/types.js";
import { GramFactor } from "../../linalg/gram-factor.js";
import { factorPass } from "../../passes/factor.js";
import { ask, runOn } from "../../passes/pass.js";
import { identityPreconditioner, plainDesign } from "./plain.js";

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

  const args = { preconditioner: identityPreconditioner(design), method: "cholesky" as const };
  const { state } = runOn(design, batch, ask(factorPass, args));
  const sums = new GramFactor(design.shape, state as Float64Array);
  const block = (first: number, columns: number): Float64Array =>
    new Float64Array(m * columns).map((_, at) =>
      sums.entry(Math.floor(at / columns), first + (at % columns)),
    );
  return { gram: block(0, m), rhs: y ? block(m, q) : undefined };
}
