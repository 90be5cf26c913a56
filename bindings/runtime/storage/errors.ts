import type { JsonReader } from "../../core/json.js";
import type { Design } from "../../design/design.js";
import type { Meat } from "../../solvers/linear/meat.js";
import type { SparseCovariance } from "../../solvers/linear/sparse-covariance.js";
import type { Errors, Estimator } from "../../solvers/linear/standard-errors.js";

export function restoreErrors(
  saved: JsonReader,
  { unknowns: m, responses }: Design,
  sparse: SparseCovariance | null,
): Errors {
  const estimator = restoreEstimator(saved.get("estimator"));
  const restoreMeat = (meat: JsonReader): Meat => {
    if (sparse && estimator.kind.startsWith("hc")) {
      const band = meat.get("band").numbers(sparse.gram.withoutResponses().data.length);
      return { band, trace: meat.get("trace").finite() };
    }
    const count = Math.ceil(meat.get("roots").numbers().length / m) || 1;
    return {
      roots: meat.get("roots").numbers(count * m),
      subtracted: meat.get("subtracted").integer(0, count),
    };
  };
  return {
    estimator,
    degreesOfFreedom: saved.get("degreesOfFreedom").number(),
    clusters: [...saved.get("clusters").numbers("names" in estimator ? estimator.names.length : 0)],
    meats: saved
      .get("meats")
      .list(estimator.kind === "known" ? 0 : responses)
      .map((meat) => meat.optional(restoreMeat)),
  };
}

function restoreEstimator(saved: JsonReader): Estimator {
  const kind = saved.get("kind").choice(["known", "hc0", "hc1", "hc2", "hc3", "lags", "cluster"]);
  if (kind === "cluster") return { kind, names: saved.get("names").texts() };
  return kind === "lags" ? { kind, lags: saved.get("lags").integer() } : { kind };
}
