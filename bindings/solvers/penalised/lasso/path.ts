// The λs that cross-validation tries, and its choice among them. Both are glmnet's.

import { norm, tabulate } from "../../../core/numbers.js";
import { joined } from "../../../passes/pass.js";
import type { PenaltyPath } from "../penalty.js";

export type SelectionRule = "min" | "1se";

const LAMBDAS = 100;

/** They fall geometrically, and stop sooner where the smallest would interpolate. */
export function lambdasFrom(largest: number, observations: number, terms: number): Float64Array {
  const ratio = observations < terms ? 1e-2 : 1e-4;
  const length = largest > 0 ? LAMBDAS : 1;
  return new Float64Array(length).map((_, k) => largest * ratio ** (k / (LAMBDAS - 1)));
}

/** For each λ, the sum of a fold's weighted losses over that of its weights. */
export interface FoldScores {
  readonly scores: Float64Array;
  readonly weight: number;
}

export function pathOf(
  lambdas: Float64Array,
  coefficients: readonly Float64Array[],
  folds: readonly FoldScores[],
): PenaltyPath {
  const total = folds.reduce((sum, { weight }) => sum + weight, 0);
  const shares = folds.map(({ weight }) => weight / total);
  const scores = lambdas.map((_, k) =>
    folds.reduce((mean, fold, f) => mean + shares[f] * fold.scores[k], 0),
  );
  const standardErrors = scores.map((mean, k) =>
    norm(
      tabulate(
        folds.length,
        (f) => Math.sqrt(shares[f] / (folds.length - 1)) * (folds[f].scores[k] - mean),
      ),
    ),
  );
  return { lambdas, coefficients: joined(coefficients), scores, standardErrors };
}

/** The position of the largest λ whose score is the least, or within a standard error of that. */
export function select({ scores, standardErrors }: PenaltyPath, rule: SelectionRule): number {
  const best = scores.reduce((least, score, k) => (score < scores[least] ? k : least), 0);
  if (rule === "min") return best;
  return scores.findIndex((score, k) => k === best || score <= scores[best] + standardErrors[best]);
}
