import { Basis } from "../basis/basis.js";
import { plainDesign } from "../basis/design.js";
import type { Batch } from "../data/batch.js";
import { layoutOf, Model } from "../model/model.js";

/** The model whose design is the matrix itself, with no column singled out as a constant. */
export function plainModel(batch: Batch): Model {
  const basis = new Basis("scalar", { name: "matrix" }, (columns) =>
    plainDesign(
      columns.map(({ name }) => name),
      columns,
      "none",
    ),
  );
  const specification = { basis, metric: null, missing: null };
  return new Model(specification, layoutOf(batch, specification));
}
