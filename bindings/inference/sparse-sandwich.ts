// What tests need of a sparse fit's covariance, each in linear time.

import { innerProduct } from "../core/arrays.js";
import { Band } from "../core/band.js";
import { factorBand } from "../core/band-factor.js";
import { DDPanel } from "../core/dd-panel.js";
import { ROUNDOFF } from "../core/error-model.js";
import { norm } from "../core/numbers.js";
import { scoped } from "../core/workspace.js";
import { difference } from "../solvers/linear/banded-sandwich.js";
import type { BandedMeat } from "../solvers/linear/meat.js";
import type { SparseCovariance } from "../solvers/linear/sparse-covariance.js";

/** The vectors r of G⁻¹ or of G⁻¹MG⁻¹ for some combinations, as `spreadOf` gives them. */
export function sparseSpread(
  sparse: SparseCovariance,
  combinations: Float64Array,
  meat?: BandedMeat,
): Float64Array {
  const { shape } = sparse.gram.withoutResponses();
  const m = shape.unknowns;
  const k = combinations.length / m;
  const roots = new Float64Array(m * k);
  scoped(() => {
    const root = sparse.root();
    const [band, copy] = meat ? [0, 1].map(() => Band.from(shape, meat.band)) : [];
    const factor = copy && factorBand(copy, { sizes: copy.roots(), suspicion: 16 * ROUNDOFF });
    const x = DDPanel.allocate(1, m);
    for (let j = 0; j < k; j++) {
      x.assign(0, combinations.subarray(j * m, (j + 1) * m));
      root.solveTransposed(x);
      if (factor) {
        // With M = RᵀR, Rx is R⁻ᵀMx.
        root.solve(x);
        band.multiply(x);
        factor.solveTransposed(x);
      }
      x.high.view(0).forEach((value, i) => (roots[i * k + j] = value));
    }
  });
  return roots;
}

/**
 * Wald's statistic for all the working coefficients x but the constant's: the least (x − αe)ᵀG M⁻¹G(x − αe).
 * It is NaN if some column's scores, given the others', are below `least` times the column.
 */
export function bandedStatistic(
  sparse: SparseCovariance,
  meat: BandedMeat,
  x: Float64Array,
  constant: number,
  least: number,
): number {
  const gram = sparse.gram.withoutResponses();
  return scoped(() => {
    const g = gram.upload();
    const pivoting = { omitted: sparse.aliased, sizes: g.roots(), suspicion: least };
    const factor = factorBand(Band.from(gram.shape, meat.band), pivoting);
    if (factor.omitted.length > sparse.aliased.length) return NaN;
    const [fit, ones] = [x, x.map((_, k) => Number(k === constant))].map((own) => {
      const vector = DDPanel.allocate(1, x.length);
      vector.assign(0, own);
      g.multiply(vector);
      factor.solveTransposed(vector);
      return vector.high.save();
    });
    const along = innerProduct(fit, ones) / norm(ones) ** 2 || 0;
    return norm(fit.map((value, k) => value - along * ones[k])) ** 2;
  });
}

/** The entries of G⁻¹MG⁻¹ that the design's pattern has room for, laid out like those of G⁻¹. */
export function selectedSandwich(sparse: SparseCovariance, meat: BandedMeat): Float64Array {
  return scoped(() => {
    const { change, step, toWorking } = difference(sparse, meat.band, meat.trace);
    const selected = change.transform(toWorking).reshaped(sparse.gram.shape);
    return selected.save().map((value) => value / (2 * step));
  });
}
