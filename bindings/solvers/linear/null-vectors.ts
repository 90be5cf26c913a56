import { UPDATE_ERROR } from "../../core/error-model.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { predictErrors } from "./accuracy.js";
import type { DenseReduction } from "./reduction.js";

/** The error bound of a column that is exactly zero. Any power of two would do whose reciprocal is huge and finite. */
const EXACT = 2 ** -1000;

/**
 * The columns of N, one after another: the dependences among the working columns, each divided by
 * what is uncertain in it. With K Kᵀ the covariance, a row a obeys them if ‖Nᵀa‖ ≤ ‖Kᵀa‖.
 *
 * A null vector is a fit of one column on the others, so an error E in its fitted values becomes at
 * most E·‖Kᵀa‖ at another row. Rounding that row's own entries is covered by the same bound.
 */
export function scaledNullVectors(reduction: DenseReduction): Float64Array {
  const { rank, counts, preconditioner } = reduction;
  const { nullVectors, remainders, scales, norms } = rank;
  const m = preconditioner.design.unknowns;
  const vectors = new Float64Array(nullVectors.length * m);
  nullVectors.forEach((nullVector, k) => {
    const terms = nullVector.map((value, i) => Math.abs(value) * norms[i]);
    const size = terms.reduce((sum, term) => sum + term);
    // Entries that are only rounding error are cleared, which leaves most null vectors sparse.
    const isNoise = (i: number): boolean =>
      i !== rank.aliased[k] && terms[i] <= UPDATE_ERROR * size;
    const error =
      RANK_TOLERANCE * scales[k] +
      predictErrors(reduction, size, size, remainders[k]).fitted +
      terms.reduce((sum, term, i) => (isNoise(i) ? sum + term : sum), 0) +
      // One fitted row may hold the whole remainder, and have a leverage of only 1/n.
      remainders[k] * Math.sqrt(counts.dimensions);
    const bound = Math.max(error * Math.sqrt(nullVectors.length), EXACT);
    vectors.set(
      nullVector.map((value, i) => (isNoise(i) ? 0 : value / bound)),
      k * m,
    );
  });
  return vectors;
}
