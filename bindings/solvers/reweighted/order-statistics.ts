// Exact quantiles of values that are never all in memory.

import { NumericalError } from "../../core/errors.js";
import { select } from "../../core/select.js";
import { type Bracket, bracketPass } from "../../passes/bracket.js";
import type { Task } from "../../passes/pass.js";
import type { Reweighting } from "../../passes/reweighting.js";
import { checkObserved } from "../linear/reduction.js";
import { askReweighted, onSample, sampleOf } from "./stages.js";

const EVERYTHING: Bracket = { low: -Infinity, high: Infinity };

/** Up to so many rows, a second pass would cost more than keeping every value. */
const FEW = 4096;

/** A rule's responses in ascending order: all of them, or those of a sample if the rows are many. */
function* sortedSample(stage: Reweighting, rows: number): Task<Float64Array> {
  const spans = sampleOf(rows, 0);
  const all = function* (): Task<Float64Array> {
    const { state } = yield* askReweighted(stage, bracketPass, { brackets: [EVERYTHING] });
    return state[1][0].values.sort();
  };
  const drawn = spans && (yield* onSample(spans, all()));
  return drawn?.length ? drawn : yield* all();
}

/** Four standard errors each way from a sample's quantile. Without a sample, it holds everything. */
function bracketAround(sorted: ArrayLike<number>, p: number): Bracket {
  const [at, reach] = [p * sorted.length, 1 + 4 * Math.sqrt(p * (1 - p) * sorted.length)];
  return {
    low: sorted[Math.floor(at - reach)] ?? -Infinity,
    high: sorted[Math.ceil(at + reach)] ?? Infinity,
  };
}

export interface Quantiles {
  readonly quantiles: readonly number[];
  /** The rule's. */
  readonly sums: Float64Array;
}

/**
 * Some quantiles of a rule's responses, interpolated as R does by default. Every row counts alike.
 *
 * @param near Where each is expected. A wrong guess only costs passes.
 */
export function* quantilesOf(
  stage: Reweighting,
  rows: number,
  shares: readonly number[],
  near?: readonly Bracket[],
): Task<Quantiles> {
  const guessed = near && rows > FEW;
  const sample = !guessed && sampleOf(rows, 0) ? yield* sortedSample(stage, rows) : [];
  const brackets = guessed ? [...near] : shares.map((p) => bracketAround(sample, p));
  for (let misses = 0; misses < 6; misses++) {
    const { state, counts } = yield* askReweighted(stage, bracketPass, { brackets });
    checkObserved(counts);
    const quantiles = state[1].map(({ below, values }, k) => {
      const at = shares[k] * (counts.observations - 1) - below;
      if (at >= 0 && at <= values.length - 1) {
        const first = select(values, Math.floor(at));
        return at % 1 ? (1 - (at % 1)) * first + (at % 1) * select(values, Math.ceil(at)) : first;
      }
      const { low, high } = brackets[k];
      const wider = misses < 2 && high > low ? 16 * (high - low) : Infinity;
      brackets[k] = at < 0 ? { low: low - wider, high } : { low, high: high + wider };
      return NaN;
    });
    if (!quantiles.some(Number.isNaN)) return { quantiles, sums: state[0] };
  }
  throw new NumericalError("the residuals overflow double precision; rescale y");
}
