import { tabulate } from "../../core/numbers.js";
import type { Batch } from "../../data/batch.js";
import { Basis } from "../../design/bases/basis.js";
import { identityTerms } from "../../design/bases/terms.js";
import { Design, layoutOf } from "../../design/design.js";
import { type AffineMap, makeAffineMap } from "../../design/preconditioning/affine-map.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { Shifted } from "../../design/preconditioning/shifted.js";

/** The design that is the matrix itself, with no column singled out as a constant. */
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

/** The preconditioner of such a design that leaves every column and weight as it is. */
export function identityPreconditioner(design: Design): Preconditioner {
  const unchanged = (count: number): AffineMap[] => tabulate(count, () => makeAffineMap(0, 0));
  const columns = new Shifted(unchanged(design.unknowns), -1, null);
  return new Preconditioner(design, [columns], unchanged(design.responses), 0);
}
