import { checkOptions } from "../checks.js";
import { type Axis, makeAxis } from "../coordinates/axis.js";
import { Shifted } from "../coordinates/shifted.js";
import { checkNotEmpty, makeBatch } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import type { Column, Data } from "../data/types.js";
import { Frame } from "../model/frame.js";
import { tabulate } from "../numbers.js";
import { factorPass, triangleOf } from "../passes/factor.js";
import { runPass } from "../passes/pass.js";
import { Reader } from "../tiles/reader.js";
import { scoped } from "../wasm/workspace.js";
import { plainModel } from "./plain.js";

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
  const model = plainModel(batch);
  const { unknowns: m, responses: q } = model;

  const unchanged = (count: number): Axis[] => tabulate(count, () => makeAxis(0, 0));
  const frame = new Frame(model, [new Shifted(unchanged(m), -1, null)], unchanged(q), 0);
  const request = { pass: factorPass, args: { frame, method: "cholesky" as const }, reading: {} };
  const { state } = scoped(() => runPass(request, new Reader(model, batch)));
  const sums = triangleOf(frame, state as Float64Array);
  const block = (first: number, columns: number): Float64Array =>
    new Float64Array(m * columns).map(
      (_, at) => sums.data[sums.index(Math.floor(at / columns), first + (at % columns))],
    );
  return { gram: block(0, m), rhs: y ? block(m, q) : undefined };
}
