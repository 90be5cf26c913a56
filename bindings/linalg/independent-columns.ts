import { Panel, TILE_ROWS } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { renumber } from "./column-operations.js";
import { QrFactor } from "./qr-factor.js";
import type { DenseRank, RankRule, Stages } from "./rank.js";

/** Some columns of a matrix, and the factor of those alone. */
export interface IndependentColumns extends DenseRank {
  readonly kept: readonly number[];
}

/** Smaller blocks would cost more to set up than to factor. */
const LEAST_BLOCK = 64;

/**
 * The columns that the rank rule keeps, if it takes them in this order. Each block is factored beside those kept
 * so far and no others, so the cost grows only in proportion to the columns, and ends once there are `maxRank`.
 */
export function independentColumns(
  columns: Panel,
  order: readonly number[],
  rule: RankRule,
): IndependentColumns {
  const { preconditioner, maxRank } = rule;
  const waiting = order.slice(maxRank);
  for (let trial = order.slice(0, maxRank); ;) {
    const places: number[] = [];
    const rank = scoped(() => {
      // Updates are fastest at a tile's height.
      const block = Panel.reserve(trial.length, Math.max(columns.length, TILE_ROWS));
      trial.forEach((k, place) => block.view((places[k] = place)).set(columns.view(k)));
      const stages: Stages = {
        operations: (...names) => renumber(preconditioner?.operations(...names) ?? [], places),
      };
      return new QrFactor({ unknowns: trial.length, responses: 0, members: 0 })
        .updated(columns.length, block)
        .rank({ ...rule, preconditioner: stages });
    });
    const kept = trial.filter((_, place) => rank.factor.entry(place, place) > 0);
    const next = kept.length < maxRank ? waiting.splice(0, Math.max(maxRank, LEAST_BLOCK)) : [];
    if (next.length + rank.aliased.length === 0) return { ...rank, kept };
    trial = [...kept, ...next];
  }
}
