// The deviance of the model that has only the constant, and any offset.

import type { RowCounts } from "../../design/counts.js";
import { define } from "../../design/formula/define.js";
import type { Task } from "../../passes/pass.js";
import { ROW, type Rule, scalar } from "../../passes/reweighting.js";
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

/** The least objective under offsets, by Newton's method within a bracket. */
function* underOffsets(
  newton: Newton,
  likelihood: Likelihood,
  start: number,
  free: boolean,
): Task<number> {
  const { description } = likelihood.definition;
  const logarithmic = "link" in description && description.link === "log";
  for (let [level, low, high, left] = [start, -Infinity, Infinity, 200]; left > 0; left--) {
    const stage = newton.stage(new Float64Array(), ruleOf(likelihood), [level]);
    const [objective, score, curvature] = yield* sumsUnder(stage);
    if (!free) return objective;
    const gain = (score * score) / curvature / 2;
    if (gain <= 1e-9 * Math.abs(objective)) return objective - gain;
    // Where the mean is not valid, η is too low.
    if (score < 0) high = level;
    else low = level;
    const reach = Math.max(Math.abs(level), 4);
    const step = logarithmic ? Math.log1p(score / curvature) : score / curvature;
    level += Math.max(-2 * reach, Math.min(2 * reach, step));
    if (!(level > low && level < high)) level = high < Infinity ? (low + high) / 2 : low + reach;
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
  const level = free ? likelihood.linkOf(y / weightSum) : 0;
  const least = likelihood.offset
    ? yield* underOffsets(newton, likelihood, level, free)
    : weightSum * likelihood.objectiveAt(y / weightSum, free ? undefined : 0);
  return deviance + 2 * (least - objective);
}
