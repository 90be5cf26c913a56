// The options of an accumulator, as its stored state holds them.

import type { JsonReader } from "../core/json.js";
import type { Method } from "../linalg/factor.js";
import { methodOf } from "../runtime/streams/state.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import { mapLeaves } from "./constraints.js";

/** JSON has no infinity, so that is stored as text. */
const storeLimits = (limits: unknown): unknown =>
  mapLeaves(limits, (own) => (own === Infinity || own === -Infinity ? String(own) : own));

const restoreLimits = (limits: unknown): unknown =>
  mapLeaves(limits, (own) => (own === "Infinity" || own === "-Infinity" ? Number(own) : own));

export function saveOptions(strategy: Strategy, outputs: number | null): object {
  const { rankDeficient, rankTolerance, ridge, penalty, estimator } = strategy;
  return {
    method: methodOf(strategy),
    rankDeficient,
    rankTolerance,
    ridge,
    penalty: penalty?.name,
    bounds: storeLimits(strategy.bounds),
    constraints: storeLimits(strategy.constraints),
    outputs,
    standardErrors: estimator?.kind,
  };
}

/** The accumulator checks these as it would a caller's. */
export function restoreOptions(
  saved: JsonReader,
  given: Record<string, unknown>,
): Record<string, unknown> & { method: Method } {
  const penalty = saved.get("penalty").optional((own) => own.text());
  if (penalty && given.penalty === undefined)
    throw new TypeError(`the state was stored under ${penalty}(), so penalty must be given again`);
  return {
    method: saved.get("method").choice(["qr", "cholesky"]),
    rankDeficient: saved.get("rankDeficient").value,
    rankTolerance: saved.get("rankTolerance").value,
    ridge: saved.get("ridge").value,
    bounds: restoreLimits(saved.get("bounds").value),
    constraints: restoreLimits(saved.get("constraints").value),
    standardErrors: saved.get("standardErrors").value,
    outputs: saved.get("outputs").value ?? undefined,
  };
}
