// What a vertex needs of least squares: the working columns, and which of them are dependent.

import { NumericalError } from "../../core/errors.js";
import { checkDenseTerms } from "../../core/limits.js";
import { apply, number } from "../../core/expression/expression.js";
import { exponentOf, scalingExponent } from "../../core/numbers.js";
import type { Design } from "../../design/design.js";
import { makeAffineMap } from "../../design/preconditioning/affine-map.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Task } from "../../passes/pass.js";
import { ROW, type Rule } from "../../passes/reweighting.js";
import { valuesPass } from "../../passes/values.js";
import {
  densified,
  inCallersOrder,
  isDense,
  type Reduction,
  type Strategy,
} from "../linear/reduction.js";
import { Newton } from "../reweighted/newton.js";
import { prepare, type Prepared, rescaled } from "../reweighted/prepare.js";
import { askSome } from "../reweighted/stages.js";
import { type Subject, typicalSize } from "./generation.js";

export interface Columns extends Subject, Prepared {
  /** Of the rows under the caller's weights, with zeros for y. */
  readonly reduction: Reduction;
}

/** Σ|y| is divided by two to this power, so as not to overflow. */
const SHRINKAGE = 64;

/** The working y stay below two to this power, which leaves room for products in double-double. */
const HEADROOM = 800;

/** The rows from which the size of y is taken. */
const SAMPLE = 4096;

const WITHOUT_Y: Rule = {
  response: /* @__PURE__ */ number(0),
  sums: [
    /* @__PURE__ */ apply(
      "multiply",
      /* @__PURE__ */ apply("abs", ROW.y),
      /* @__PURE__ */ number(2 ** -SHRINKAGE),
    ),
  ],
};

/** The y are only scaled, which is exact, and by their median size, which no outlier moves. */
export function* describeColumns(design: Design, rows: number, strategy: Strategy): Task<Columns> {
  checkDenseTerms(design.unknowns, "", " for quantile, absolute and minimax");
  const prepared = yield* prepare(design, rows, strategy);
  const stage = { reference: prepared.preconditioner, estimate: new Float64Array() };
  const withScale = (own: Preconditioner, exponent: number): Preconditioner =>
    rescaled(own, [makeAffineMap(exponent, 0)]);

  const newton = new Newton(
    { ...prepared, preconditioner: withScale(stage.reference, 0) },
    strategy,
  );
  const step = yield* newton.step({ ...stage, rule: WITHOUT_Y });
  if (!step)
    throw new NumericalError(
      "the weighted data overflow double precision; rescale x or the weights",
    );
  const ordered = inCallersOrder(step.reduction, strategy.rankTolerance);

  const [y] = (yield* askSome(valuesPass, { withInputs: false }, rows, SAMPLE)).state;
  const least = step.sums[0] > 0 ? exponentOf(step.sums[0]) + SHRINKAGE - HEADROOM : -Infinity;
  const exponent = Math.max(scalingExponent(typicalSize(y)), least);
  const preconditioner = withScale(ordered.preconditioner, exponent);
  const reduction = { ...ordered, preconditioner };
  return {
    ...prepared,
    preconditioner,
    rows,
    reduction,
    aliased: dependentColumns(reduction, strategy),
  };
}

/** A sparse factor names terms. Unless their columns are simply zero, other working columns may be the dependent ones. */
function dependentColumns(reduction: Reduction, strategy: Strategy): readonly number[] {
  const { aliased, norms } = reduction.rank;
  if (isDense(reduction) || aliased.every((k) => norms[k] === 0)) return aliased;
  return densified(reduction, strategy).rank.aliased;
}
