import { NumericalError } from "../../core/errors.js";
import { factorError } from "./accuracy.js";
import { choleskyRefusal, type Reduction, type Strategy } from "./reduction.js";

/** What a forced Cholesky solve must deliver, and the shortest of several solutions too. */
export const SIX_DIGITS = 1e-6;

/** The slowest rate of refinement that is worth starting from a Cholesky factor. */
const SLOWEST_RATE = 0.1;

/** Refuses dependent terms if the strategy does, and a Cholesky factor that is too inaccurate. */
export function checkSolvable(reduction: Reduction, strategy: Strategy): void {
  const { rank, method } = reduction;
  const { design } = reduction.preconditioner;
  if (strategy.rankDeficient === "error" && rank.aliased.length > 0) {
    const [column] = rank.aliased;
    throw new NumericalError(
      `${design.describe(column)} is zero or a combination of earlier columns. ` +
        'Remove it, or use rankDeficient "drop" or "minimum-norm".',
      column,
    );
  }
  // The error estimate has a margin of about 4, which is no reason to refuse.
  const allowed = strategy.refine === false ? 4 * SIX_DIGITS : SLOWEST_RATE;
  if (method === "cholesky" && !(factorError(reduction) <= allowed))
    throw choleskyRefusal(design, rank.weakest);
}
