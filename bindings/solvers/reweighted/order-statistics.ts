// Exact quantiles of values that are never all in memory.

import { NumericalError } from "../../core/errors.js";
import { type Bracket, bracketPass } from "../../passes/bracket.js";
import type { Task } from "../../passes/pass.js";
import type { Reweighting } from "../../passes/reweighting.js";
import { checkObserved } from "../linear/reduction.js";
import { askReweighted, onSample, sampleOf } from "./stages.js";

const EVERYTHING: Bracket = { low: -Infinity, high: Infinity };

/** Up to so many rows, a second pass would cost more than keeping every value. */
const FEW = 1024;

/** A rule's responses in ascending order: all of them, or those of a sample if the rows are many. */
export function* sortedSample(stage: Reweighting, rows: number): Task<Float64Array> {
  const [spans, all] = [sampleOf(rows, 0), () => askReweighted(stage, bracketPass, EVERYTHING)];
  const drawn = spans && (yield* onSample(spans, all()));
  return (drawn?.counts.observations ? drawn : yield* all()).state[1].values.sort();
}

/** A bracket that a sample puts around a quantile, four standard errors each way. */
function* bracketFor(stage: Reweighting, rows: number, p: number): Task<Bracket> {
  if (!sampleOf(rows, 0)) return EVERYTHING;
  const values = yield* sortedSample(stage, rows);
  const [at, reach] = [p * values.length, 1 + 4 * Math.sqrt(p * (1 - p) * values.length)];
  return {
    low: values[Math.floor(at - reach)] ?? -Infinity,
    high: values[Math.ceil(at + reach)] ?? Infinity,
  };
}

/**
 * The p quantile of a rule's responses, interpolated as R does by default. Every row counts alike.
 *
 * @param near Where it is expected. A wrong guess only costs passes.
 */
export function* quantileOf(
  stage: Reweighting,
  rows: number,
  p: number,
  near?: Bracket,
): Task<number> {
  let { low, high } = rows <= FEW ? EVERYTHING : (near ?? (yield* bracketFor(stage, rows, p)));
  for (let misses = 0; ; misses++) {
    const { state, counts } = yield* askReweighted(stage, bracketPass, { low, high });
    checkObserved(counts);
    const { below, values } = state[1];
    const at = p * (counts.observations - 1) - below;
    const [first, second] = [Math.floor(at), Math.ceil(at)];
    if (first >= 0 && second < values.length) {
      values.sort();
      return first === second
        ? values[first]
        : (second - at) * values[first] + (at - first) * values[second];
    }
    if (low === -Infinity && high === Infinity)
      throw new NumericalError("the residuals overflow double precision; rescale y");
    const wider = misses < 2 && high > low ? 16 * (high - low) : Infinity;
    if (first < 0) low -= wider;
    else high += wider;
    if (misses > 3) ({ low, high } = EVERYTHING);
  }
}
