// Compiling a design costs more than a small fit, so the last few are kept. They hold the names of
// columns and the arguments of a basis, and nothing from the rows.

import type { Batch } from "../data/batch.js";
import type { Shape } from "../data/table.js";
import { Design, layoutOf, type Specification } from "./design.js";

const MAX_DESIGNS = 16;

/** A larger design is not worth keeping, since its fit takes far longer than compiling it. */
const MAX_COLUMNS = 128;

/** The newest first, each with whether the columns of x held dates. */
const kept: { readonly design: Design; readonly dated: readonly boolean[] }[] = [];

/** The design for a batch, before any levels have been discovered. */
export function compile(specification: Specification, batch: Batch): Design {
  const { x, y } = batch;
  const { metric, penalised, smoothed, absorb } = specification;
  const ordinary = y && !batch.blocks && !metric && !penalised && !smoothed && !absorb;
  for (let k = 0; ordinary && k < kept.length; k++) {
    const { design, dated } = kept[k];
    const { layout } = design;
    let same =
      design.specification.missing === specification.missing &&
      design.specification.frame === specification.frame &&
      sameShape(layout.predictors, x) &&
      sameShape(layout.outputs, y) &&
      layout.plain === y.plain &&
      sameData(design.specification.basis.description, specification.basis.description);
    for (let col = 0; same && col < x.cols; col++) same = dated[col] === x.holdsDates(col);
    if (same) return design;
  }

  const design = new Design(specification, layoutOf(batch, specification));
  // A description does not tell callbacks apart, and they may hold anything. What a formula has learned is from the rows.
  const described = !design.hasCallbacks && !specification.frame?.recipe.learned.length;
  if (ordinary && described && Math.max(design.unknowns, x.cols, y.cols) <= MAX_COLUMNS) {
    const dated = design.predictorNames.map((_, col) => x.holdsDates(col));
    if (kept.unshift({ design, dated }) > MAX_DESIGNS) kept.pop();
  }
  return design;
}

function sameShape(a: Shape, b: Shape): boolean {
  return a.cols === b.cols && sameData(a.names, b.names);
}

/** Equality of plain data. */
function sameData(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || a === b) return Object.is(a, b);
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((own, k) => sameData(own, b[k]));
  // Descriptions of the same name have the same fields.
  for (const key in a) if (!sameData(a[key as never], b[key as never])) return false;
  return true;
}
