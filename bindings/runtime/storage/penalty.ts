import type { JsonReader } from "../../core/json.js";
import type { PenaltyDescription } from "../../solvers/penalised/penalty.js";

export function restorePenalty(saved: JsonReader): PenaltyDescription {
  const name = saved.get("name").choice(["elasticNet", "roughness"] as const);
  const given = saved.get("lambda");
  if (name === "elasticNet") {
    const lambda = given.value === "cv" ? "cv" : given.finite();
    return { name, lambda, mix: saved.get("mix").finite() };
  }
  if (Array.isArray(given.value)) return { name, lambda: [...given.numbers()] };
  return { name, lambda: given.value === "gcv" ? "gcv" : given.finite() };
}
