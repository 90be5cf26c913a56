// Poisson regression with absorbed effects.

import { list, NumericalError } from "../../../core/errors.js";
import { run } from "../../../passes/pass.js";
import { checkRange } from "../../../passes/reweighting.js";
import { Reader } from "../../../passes/tiles/reader.js";
import type { Strategy } from "../../linear/reduction.js";
import type { Solution } from "../../linear/solution.js";
import { concludeMaximum, maximise, scaledFor, withOwnTests } from "../../reweighted/glm.js";
import type { Likelihood } from "../../reweighted/likelihood.js";
import { reweighted } from "../../reweighted/stages.js";
import { Absorbed, vectorsOf } from "../absorbed.js";
import { batchOf, gatherObservations } from "../observations.js";
import { withinErrors } from "../sandwiches.js";
import { absorbedBy, prepareAbsorbed } from "../solve.js";
import { less } from "../within.js";
import { AbsorbedNewton, type AbsorbedStep } from "./newton.js";
import { unseparated } from "./separated.js";
import { byLargest, subset, type Thinned } from "./subset.js";

/** The whole of the fit. It allocates. */
export function fitAbsorbedCounts(
  likelihood: Likelihood,
  given: Reader,
  strategy: Strategy,
): Solution {
  const { design } = given;
  const all = gatherObservations(given, strategy);
  const { range } = likelihood.definition;
  // Only the caller's own reader can name the row.
  if (all.statistics.outputs[0].min < range.low) given.each(() => checkRange(given, range));
  const kept = unseparated(all.factors, all.y[0]);
  if (kept.length === 0) {
    throw new NumericalError(
      "there is no finite estimate, because of separation: every count is 0, " +
        `so the effects of ${list([...(design.specification.absorb ?? [])])} go to minus infinity.`,
    );
  }
  const separated = all.counts.observations - kept.length;
  // Sorting pays over so many passes, but lags count rows in the caller's order.
  const rows = subset(
    all,
    strategy.estimator?.kind === "lags" ? kept : byLargest(all.factors, kept),
  );

  // Terms that learn from the data do so from all the rows, as those of a formula have.
  const prepared = scaledFor(likelihood, prepareAbsorbed(given, all));
  const newton = new AbsorbedNewton(prepared, strategy, likelihood, rows);
  const { links, preconditioner } = newton;
  const reader = new Reader(design, batchOf(rows));
  const last = run(maximise(newton, likelihood), reader) as AbsorbedStep;

  const { omitted, columns, range: domain } = all.counts;
  const counts = { ...last.reduction.counts, omitted, columns, range: domain };
  const effects = newton.effectsAfter(last);
  const { rank } = links.count();
  const reduction = {
    ...last.reduction,
    counts: { ...counts, dimensions: counts.dimensions - rank },
  };
  const classical = run(
    concludeMaximum(newton, likelihood, { ...last, reduction }, strategy),
    reader,
  );
  const stage = newton.stage(last.next, likelihood.fisher);
  const slopes = withinErrors(
    { ...classical, preconditioner: less(preconditioner, effects) },
    strategy.estimator,
    rows,
    rank,
    (task) => reweighted(stage, task),
  );

  const solution = {
    ...withOwnTests(slopes),
    preconditioner,
    counts,
    parameters: slopes.parameters + rank,
    constants: 1,
    figures: { ...slopes.figures, separated },
  };
  const absorbed = absorbedBy(links, { effects, projection: last.projection }, solution);
  return {
    ...solution,
    absorbed: withEmptyLevels(absorbed, rows.factors, vectorsOf(solution).length),
  };
}

/**
 * A level that has lost its rows has the effect −∞. Its mean is zero whatever the other levels and the terms, so its
 * entries in the null vectors are NaN, which exceeds no tolerance.
 */
function withEmptyLevels(
  { tables, intercepts, tolerance }: Absorbed,
  factors: readonly Thinned[],
  width: number,
): Absorbed {
  const whole = factors.map(({ renumbering }, f) => {
    const table = new Float64Array(renumbering.length * width).fill(NaN);
    renumbering.forEach((code, level) => {
      if (code < 0) table[level * width] = -Infinity;
      else for (let v = 0; v < width; v++) table[level * width + v] = tables[f][code * width + v];
    });
    return table;
  });
  return new Absorbed(whole, intercepts, tolerance);
}
