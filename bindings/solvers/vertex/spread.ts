// The quartiles and the standard deviation of values that are never all in memory, as a rule in one pass.

import { select } from "../../linalg/row-list.js";
import type { Bracket } from "../../passes/bracket.js";
import { bracketsPass } from "../../passes/brackets.js";
import type { Task } from "../../passes/pass.js";
import type { Reweighting } from "../../passes/reweighting.js";
import { quantileOf, sortedSample } from "../reweighted/order-statistics.js";
import { askReweighted, sampleOf } from "../reweighted/stages.js";

export interface Spread {
  /** From one quartile to the other. */
  readonly range: number;
  /** It is not finite where the squares of outliers overflow. */
  readonly deviation: number;
}

const QUARTILES = [0.25, 0.75];

/** Four standard errors each way from a sample's quantile. Without a sample, it holds everything. */
function bracketAround(sorted: ArrayLike<number>, p: number): Bracket {
  const [at, reach] = [p * sorted.length, 1 + 4 * Math.sqrt(p * (1 - p) * sorted.length)];
  return {
    low: sorted[Math.floor(at - reach)] ?? -Infinity,
    high: sorted[Math.ceil(at + reach)] ?? Infinity,
  };
}

/** @param stage The values are its rule's responses, and its sums are those of them and of their squares. */
export function* spreadOf(stage: Reweighting, rows: number): Task<Spread> {
  const sample = sampleOf(rows, 0) ? yield* sortedSample(stage, rows) : [];
  const brackets = QUARTILES.map((p) => bracketAround(sample, p));
  const { state, counts } = yield* askReweighted(stage, bracketsPass, { brackets });
  const [[sum, squares], found] = state;
  const n = counts.observations;

  const quartiles: number[] = [];
  for (const [k, p] of QUARTILES.entries()) {
    const { below, values } = found[k];
    const at = p * (n - 1) - below;
    if (at >= 0 && at <= values.length - 1) {
      const [low, high] = [Math.floor(at), Math.ceil(at)].map((place) => select(values, place));
      quartiles.push(low + (at % 1) * (high - low));
    } else quartiles.push(yield* quantileOf(stage, rows, p));
  }
  return {
    range: quartiles[1] - quartiles[0],
    deviation: Math.sqrt((squares - (sum / n) * sum) / (n - 1)),
  };
}
