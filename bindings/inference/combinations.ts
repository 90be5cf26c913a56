// Linear combinations of a fit's working coefficients: how they vary, and Wald's test that they vanish.

import { addInnerProducts, choleskyInPlace, dot, solveUpperTransposed } from "../core/blas.js";
import { norm, tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { squaresFactor, withVectors } from "../linalg/squares.js";
import { type Meat, movesOf, type Roots } from "../solvers/linear/meat.js";
import { selectsTerms, type Solution, varianceFactor } from "../solvers/linear/solution.js";
import type { Estimator } from "../solvers/linear/standard-errors.js";
import { sparseSpread } from "./sparse-sandwich.js";

/** A combination that varies less than this share of what it classically would varies only by rounding. */
export const LEAST_SPREAD = 1e-7;

/** Those of Student's t, and of the denominator of F. */
export function freedomOf({ errors, scatter, degreesOfFreedom }: Solution): number {
  return (errors ?? scatter)?.degreesOfFreedom ?? degreesOfFreedom;
}

export function estimatorOf({ errors }: Solution): Estimator["kind"] | "classical" {
  return errors?.estimator.kind ?? "classical";
}

export function isSandwich(solution: Solution): boolean {
  return !["classical", "known"].includes(estimatorOf(solution));
}

/** The deviation of an output's error at weight 1, in the caller's units. It is 1 if the weights are known inverse variances. */
export function noiseOf(solution: Solution, output: number): number {
  const { coupling } = solution.preconditioner.design;
  const known = estimatorOf(solution) === "known";
  return known
    ? 1
    : (solution.scatter?.noise ?? solution.residualStandardDeviation[coupling.sumOf(output)]);
}

/** What takes ‖Kᵀa‖ to the standard error of an output's value at a working row a, unless there is a sandwich. */
export function unitOf(solution: Solution, output: number): number {
  if (selectsTerms(solution)) return NaN;
  const { design, weightExponent } = solution.preconditioner;
  const deviation = design.coupling.metric?.deviations[output] ?? 1;
  return noiseOf(solution, output) * deviation * 2 ** -weightExponent;
}

/** The products of each of some vectors of length m with all of some others. */
export function products(vectors: Float64Array, others: Float64Array, m: number): Float64Array {
  return scoped(() => {
    const [a, b] = [vectors, others].map((own) => Panel.from(own, own.length / m, m));
    const result = Panel.allocate(a.count, b.count);
    addInnerProducts(a, b, result);
    return result.save();
  });
}

/**
 * The covariance of k combinations as Σ ±r rᵀ, where each r has k entries. Without a meat it is the classical one,
 * unscaled.
 *
 * @param combinations The factors of each, one combination after another.
 */
export function spreadOf(solution: Solution, combinations: Float64Array, meat?: Meat): Roots {
  const { sparse, preconditioner } = solution;
  const m = preconditioner.design.unknowns;
  if (meat && "roots" in meat) {
    const moves = movesOf(solution, meat.roots, varianceFactor(solution));
    return { ...meat, roots: products(moves, combinations, m) };
  }
  const roots = sparse
    ? sparseSpread(sparse, combinations, meat)
    : products(varianceFactor(solution), combinations, m);
  return { roots, subtracted: 0 };
}

/** The standard deviation of each of k combinations. It is NaN where the variance is negative. */
export function deviationsOf({ roots, subtracted }: Roots, k: number): number[] {
  const added = roots.length / k - subtracted;
  return tabulate(k, (i) => {
    const [plus, minus] = [norm(roots, added, i, k), norm(roots, subtracted, added * k + i, k)];
    return minus === 0 ? plus : Math.sqrt(plus - minus) * Math.sqrt(plus + minus);
  });
}

/** The k×k triangular factor of the roots that are added. */
export function triangleOf({ roots, subtracted }: Roots, k: number): Float64Array {
  return withVectors(squaresFactor("qr", k), roots.subarray(0, roots.length - subtracted * k)).data;
}

/**
 * dᵀV⁻¹d, or NaN unless V is positive definite.
 *
 * @param least For each combination, the least deviation that counts, given the earlier ones.
 */
export function waldStatistic(d: Float64Array, spread: Roots, least: readonly number[]): number {
  const k = d.length;
  const { roots, subtracted } = spread;
  return scoped(() => {
    const r = Panel.from(triangleOf(spread, k), k, k);
    if (!least.every((floor, i) => r.get(i, i) > floor)) return NaN;
    const z = Panel.from(d, 1, k);
    solveUpperTransposed(k, r, z.at);
    if (subtracted > 0) {
      // V = Rᵀ(I − N Nᵀ)R
      const n = Panel.from(roots.subarray(roots.length - subtracted * k), subtracted, k);
      for (let j = 0; j < subtracted; j++) solveUpperTransposed(k, r, n.address(j));
      const [rows, middle] = [n.transposed(), Panel.allocate(k, k)];
      for (let i = 0; i < k; i++) middle.set(i, i, 1);
      addInnerProducts(rows, rows, middle, -1);
      if (choleskyInPlace(middle) >= 0) return NaN;
      if (!least.every((_, i) => middle.get(i, i) > 10 * LEAST_SPREAD)) return NaN;
      solveUpperTransposed(k, middle, z.at);
    }
    return dot(k, z.at, z.at);
  });
}

/** Wald's statistic under response v's sandwich, for some combinations whose working values are d. */
export function sandwichStatistic(
  solution: Solution,
  v: number,
  combinations: Float64Array,
  d: Float64Array,
): number {
  const { errors, preconditioner } = solution;
  const meat = errors?.meats[v];
  // The scores of the clusters sum to zero, and so span one dimension fewer.
  if (!meat || (errors.clusters.length === 1 && d.length >= errors.clusters[0])) return NaN;
  // A quantile has no classical errors to compare with, and its meat is never singular.
  const sigma = unitOf(solution, v) * preconditioner.outputs[v].scale || 0;
  const classical = triangleOf(spreadOf(solution, combinations), d.length);
  const least = tabulate(d.length, (i) => LEAST_SPREAD * sigma * classical[i * (d.length + 1)]);
  return waldStatistic(d, spreadOf(solution, combinations, meat), least);
}
