// What a design must satisfy before any of it is allocated.

import { type BandShape, bandSize } from "../core/band.js";
import { count } from "../core/errors.js";
import { checkDenseTerms, checkState } from "../core/limits.js";
import type { Design, Layout, Specification } from "./design.js";

export function checkOutputs({ basis, metric }: Specification, { outputs }: Layout): void {
  const q = outputs.cols;
  const expected = basis.description.outputs ?? q;
  if (expected !== q) {
    throw new RangeError(`y must have ${count(expected, "column")} to match the basis, got ${q}`);
  }
  if (metric && metric.size !== q) {
    throw new RangeError(`metric must be ${q}×${q} to match y, got ${metric.size}×${metric.size}`);
  }
}

/** @param groups How many sets of unknowns there are. */
export function checkSize(design: Design, groups: number): void {
  const { unknowns, responses, outputs: q, coupling } = design;
  const m = design.terms.length;
  if (m === 0 && !design.specification.absorb)
    throw new RangeError("the model has no terms, because x has no columns");
  const sizes = `${count(m, "term")} and ${count(q, "output")}`;
  const { pattern } = design.shape;
  if (pattern) {
    if (design.specification.penalised) checkDenseTerms(m, "", " under ridge");
    const border = count(unknowns - pattern.banded, "term");
    return checkState(
      2 * bandSize(design.shape as BandShape),
      `${sizes}, in a band of width ${pattern.band} with a dense border of ${border},`,
      "Use fewer terms beside the largest spline or factor, or fewer outputs.",
    );
  }
  checkDenseTerms(unknowns, unknowns > m ? ` (${m} for each of ${q} coupled outputs)` : "");
  checkState((unknowns + coupling.members) * (unknowns + responses), sizes);
  // A tile has at least 16 rows, each with its own design and weight block.
  checkState(16 * q * (coupling.kind === "stacked" ? q + (groups < q ? m : 0) : 1), sizes);
}
