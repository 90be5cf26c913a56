// The losses whose minimum is a vertex: a fit through some of the rows, or equally far from some.

import { ROUNDOFF } from "../../core/error-model.js";
import { show } from "../../core/errors.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import type { Design } from "../../design/design.js";
import { define } from "../../design/formula/define.js";
import type { Task } from "../../passes/pass.js";
import { ROW } from "../../passes/reweighting.js";
import { termSize } from "../linear/accuracy.js";
import type { Reduction, Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import { conclude } from "../reweighted/conclude.js";
import {
  Criterion,
  type CriterionDescription,
  type Loss,
  type Measures,
} from "../reweighted/criterion.js";
import { minimiseCheckLoss } from "./check-loss.js";
import { type Columns, describeColumns } from "./columns.js";
import type { Minimum } from "./generation.js";
import { minimiseLargest } from "./largest-residual.js";
import { Powell } from "./powell.js";

/** The solution at a minimum, with the factor of some reduction whose y are zero, and no standard errors. */
function concludeAt(
  { preconditioner }: Columns,
  { working, objective }: Minimum,
  reduction: Reduction,
  strategy: Strategy,
): Task<Solution> {
  const { exponent } = preconditioner.outputs[0];
  const rounding = ROUNDOFF * termSize(reduction, working, 0);
  return conclude({ ...reduction, guess: working }, strategy, {
    figures: {
      objective: timesPowerOfTwo(objective, exponent + 2 * preconditioner.weightExponent),
    },
    noise: NaN,
    error: timesPowerOfTwo(rounding, exponent + reduction.preconditioner.weightExponent),
  });
}

/** @param loss Of a residual `r`. */
function measuresOf(loss: string): Measures {
  const { distance, share, rounding } = define(ROW, {
    r: "y - fitted",
    distance: "abs(r) * sqrt(w)",
    share: `w * ${loss}`,
    rounding: "1e-12 * w * (abs(y) + abs(fitted))",
  });
  return { distance, share, rounding };
}

class CheckLoss extends Criterion<"loss"> {
  readonly option = "loss";

  /** @param multiple That of the check loss which is reported. */
  constructor(
    readonly description: CriterionDescription,
    private readonly τ: number,
    private readonly multiple: number,
  ) {
    super();
  }

  measures(): Measures {
    return measuresOf(`${this.multiple} * r * (${this.τ} - (r < 0))`);
  }

  *solve(design: Design, rows: number, strategy: Strategy): Task<Solution> {
    const columns = yield* describeColumns(design, rows, strategy);
    const { working, objective } = yield* minimiseCheckLoss(columns, this.τ);
    const minimum = { working, objective: this.multiple * objective };
    const powell = new Powell(columns, working, this.τ);
    const bread = yield* powell.bread(strategy);
    const solution = yield* concludeAt(columns, minimum, bread ?? columns.reduction, strategy);
    return bread ? yield* powell.withErrors(solution) : solution;
  }
}

class Minimax extends Criterion<"loss"> {
  readonly option = "loss";
  readonly description = { name: "minimax" } as const;

  measures(): Measures {
    return { ...measuresOf("abs(r)"), largest: true };
  }

  *solve(design: Design, rows: number, strategy: Strategy): Task<Solution> {
    const columns = yield* describeColumns(design, rows, strategy);
    return yield* concludeAt(columns, yield* minimiseLargest(columns), columns.reduction, strategy);
  }
}

/**
 * The fit that leaves a share τ of the weight below it. It is the exact minimum of Σ w·r·(τ − [r < 0]), and has
 * Powell's standard errors. It resists outliers in y, but not in x.
 */
export function quantile(τ: number): Loss {
  if (typeof τ !== "number" || !(τ > 0 && τ < 1))
    throw new RangeError(`quantile()'s τ must be a number above 0 and below 1, got ${show(τ)}`);
  return new CheckLoss({ name: "quantile", tau: τ }, τ, 1);
}

/** The exact minimum of Σ w·|r|. It is the fit of `quantile(0.5)`, with twice its objective. */
export function absolute(): Loss {
  return new CheckLoss({ name: "absolute" }, 0.5, 2);
}

/** The exact minimum of the largest w·|r|. It has no standard errors. */
export function minimax(): Loss {
  return new Minimax();
}
