import type { Batch } from "../../data/batch.js";
import { Basis } from "../../design/bases/basis.js";
import { identityTerms } from "../../design/bases/terms.js";
import { Design, layoutOf } from "../../design/design.js";

/** The model whose design is the matrix itself, with no column singled out as a constant. */
export function plainDesign(batch: Batch): Design {
  const basis = new Basis("scalar", { name: "linear" }, (columns) =>
    identityTerms(
      columns.map(({ name }) => name),
      columns,
      "none",
    ),
  );
  const specification = { basis, metric: null, missing: null };
  return new Design(specification, layoutOf(batch, specification));
}
