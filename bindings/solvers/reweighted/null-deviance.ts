// The deviance of the model that has only the constant, and any offset.

import { clamp } from "../../core/numbers.js";
import type { RowCounts } from "../../design/counts.js";
import { define } from "../../design/formula/define.js";
import type { Task } from "../../passes/pass.js";
import { ROW, type Rule, scalar } from "../../passes/reweighting.js";
import { LOG } from "./families/links.js";
import type { Likelihood, Totals } from "./likelihood.js";
import type { Newton } from "./newton.js";
import { sumsUnder } from "./stages.js";

const rules = /* @__PURE__ */ new WeakMap<Likelihood, Rule>();

function ruleOf(likelihood: Likelihood): Rule {
  if (!rules.has(likelihood)) {
    const row = likelihood.at({ eta: "level + offset" }, { ...ROW, level: scalar(0) });
    const { a, b, c } = define(row, { a: "w * objective", b: "w * score", c: "w * curvature" });
    rules.set(likelihood, { sums: [a, b, c] });
  }
  return rules.get(likelihood) as Rule;
}

let offsetSum: Rule | undefined;

/** The change of level from Newton's step. Under the log link the objective is an exponential and a line, and it is exact. */
function change({ definition }: Likelihood, step: number): number {
  if (definition.exactLink !== LOG) return step;
  return definition.canonical ? Math.log1p(step) : -Math.log1p(-step);
}

/**
 * The least objective under offsets, by Newton's method within a bracket.
 *
 * @param eta The best for a constant mean. Null if the level is held at zero.
 */
function* underOffsets(
  newton: Newton,
  likelihood: Likelihood,
  eta: number | null,
  weightSum: number,
): Task<number> {
  const sums = (rule: Rule, level = 0): Task<Float64Array> =>
    sumsUnder(newton.stage(new Float64Array(), rule, [level]));
  if (eta === null) return (yield* sums(ruleOf(likelihood)))[0];
  offsetSum ??= { sums: [define(ROW, { weighted: "w * offset" }).weighted] };
  const start = eta - (yield* sums(offsetSum))[0] / weightSum;
  for (let [level, low, high, left] = [start, -Infinity, Infinity, 200]; left > 0; left--) {
    const [objective, score, curvature] = yield* sums(ruleOf(likelihood), level);
    const gain = (score * score) / curvature / 2;
    if (gain < Infinity && gain <= 1e-9 * Math.abs(objective)) return objective - gain;
    // Where the mean is not valid, η is too low.
    if (score < 0) high = level;
    else low = level;
    const reach = Math.max(Math.abs(level), 4);
    level += clamp(change(likelihood, score / curvature), 2 * reach);
    if (!(level > low && level < high))
      level = high === Infinity ? low + reach : low === -Infinity ? high - reach : (low + high) / 2;
  }
  return NaN;
}

/** Without offsets it needs no pass, since the objective is linear in y. */
export function* nullDeviance(
  newton: Newton,
  likelihood: Likelihood,
  { objective, deviance, y }: Totals,
  { weightSum }: RowCounts,
): Task<number> {
  const { constants, design } = newton.preconditioner;
  const free = constants.length > 0 || design.specification.absorb !== undefined;
  const least = likelihood.offset
    ? yield* underOffsets(
        newton,
        likelihood,
        free ? likelihood.linkOf(y / weightSum) : null,
        weightSum,
      )
    : weightSum * likelihood.objectiveAt(y / weightSum, free ? undefined : 0);
  return deviance + 2 * (least - objective);
}
