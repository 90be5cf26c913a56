import type { DDPanel } from "../../core/dd-panel.js";
import type { Panel } from "../../core/panel.js";
import type { Design } from "../../design/design.js";
import type { SumsOfSquares } from "../../design/sums-of-squares.js";
import type { Task } from "../../passes/pass.js";
import type { Problem, Propagation } from "./problem.js";
import type { Reduction } from "./reduction.js";

/** Whether the terms are the inputs themselves, and each output is fitted on its own. */
export function hasPlainColumns({ coupling, equations }: Design): boolean {
  return coupling.kind === "separate" && equations[0].identity === true;
}

/** Least squares with no penalty. */
export class Ordinary implements Problem {
  readonly lambda = 0;
  readonly freeTerms = [];

  constructor(
    readonly data: Reduction,
    readonly shortest = false,
    readonly extrapolates = shortest,
  ) {}

  get hasExactResiduals(): boolean {
    return hasPlainColumns(this.data.preconditioner.design);
  }

  reduction(tolerance?: number): Reduction {
    if (tolerance === undefined) return this.data;
    const { factor, preconditioner, counts } = this.data;
    const rank = factor.rank({ preconditioner, tolerance, maxRank: counts.dimensions });
    return { ...this.data, rank };
  }

  propagation({ rank }: Reduction, inverse: Panel): Propagation {
    return { covariance: inverse, parameters: inverse.count - rank.aliased.length };
  }

  penalty(): number {
    return 0;
  }

  estimateSquares({ rank }: Reduction, _x: DDPanel, sums: SumsOfSquares): number[] {
    return sums.squares((a, b) => rank.factor.residualGram(a, b));
  }

  // eslint-disable-next-line require-yield -- The minima are the data's own, so no pass is needed.
  *measureSquares(_x: DDPanel, minima: number[]): Task<number[]> {
    return minima;
  }

  complete(measured: Float64Array): Float64Array {
    return measured;
  }
}
