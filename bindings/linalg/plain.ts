import { Basis } from "../basis/basis.js";
import { plainPart, scalarDesign } from "../basis/design.js";
import type { Batch } from "../data/batch.js";
import { layoutOf, Model } from "../model/model.js";

/** The model whose design is the matrix itself, with no column singled out as a constant. */
export function plainModel(batch: Batch): Model {
  const basis = new Basis("scalar", { name: "matrix" }, (names) =>
    scalarDesign(names, plainPart(names.length, "none")),
  );
  return new Model({ basis, metric: null, missing: null }, layoutOf(batch));
}
