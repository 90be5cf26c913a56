// A sandwich estimates the covariance of the working coefficients as C M C, where C = (FᵀWF)⁻¹. Its *meat* M sums
// products of scores, and is kept as a factor, so that no variance is what remains of much larger numbers.

import { addInnerProducts } from "../../core/blas.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { Conversion, type Dispersion } from "./conversion.js";
import { inCallersUnits } from "./report.js";
import type { Solution } from "./solution.js";

/** M = Σ ±r rᵀ. */
export interface Roots {
  /** The vectors r, one after another. */
  readonly roots: Float64Array;
  /** How many of the last are subtracted, as only two clusterings have any. */
  readonly subtracted: number;
}

/** An M with the pattern of a sparse design. */
export interface BandedMeat {
  /** The numbers of a `SparseGram` without responses. */
  readonly band: Float64Array;
  /** That of C M. */
  readonly trace: number;
}

export type Meat = Roots | BandedMeat;

export function rootsOf({ sparse }: Solution, meat: Meat): Roots {
  return "roots" in meat
    ? meat
    : { roots: sparse?.rootsOf(meat.band) as Float64Array, subtracted: 0 };
}

/**
 * C r for each root: how the scores move the working coefficients.
 *
 * @param outer For a dense fit, which has C = outer·Kᵀ: any of its factors that say how it moves in K's coordinates.
 */
export function movesOf(
  { sparse, hatFactor, covarianceFactor, preconditioner }: Solution,
  roots: Float64Array,
  outer = covarianceFactor,
): Float64Array {
  if (sparse) return sparse.divide(roots);
  const m = preconditioner.design.unknowns;
  return scoped(() => {
    const times = (vectors: Panel, rows: Panel): Panel => {
      const products = Panel.allocate(vectors.count, m);
      addInnerProducts(vectors, rows, products);
      return products;
    };
    const k = Panel.from(hatFactor ?? covarianceFactor, m, m);
    const inner = times(Panel.from(roots, roots.length / m, m), k);
    return times(inner, Panel.from(outer, m, m).transposed()).save();
  });
}

/** That of the scaled terms, as if no root were subtracted. It allocates. */
export function dispersionOf(solution: Solution, roots: Float64Array): Dispersion {
  const { preconditioner, ridge, hatFactor } = solution;
  // Under a penalty, C is the inverse with the penalty in it.
  const penalised = ridge > 0 ? hatFactor : null;
  const termFactor = penalised ? undefined : solution.termFactor;
  const moves = movesOf(solution, roots, penalised ?? termFactor);
  return new Conversion(preconditioner).dispersion(moves, termFactor && moves);
}

/** Standard errors as a fit reports them, given those of each response's scaled terms. */
export function errorsOf(
  { preconditioner, unscaledErrors }: Solution,
  deviations: (v: number) => Float64Array,
): Float64Array {
  return inCallersUnits(preconditioner, (v) => [
    deviations(v),
    preconditioner.outputs[v].exponent,
  ]).map((error, at) => (Number.isNaN(unscaledErrors[at]) ? NaN : Math.abs(error)));
}
