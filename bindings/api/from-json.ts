import { JsonReader } from "../core/json.js";
import type { Basis } from "../design/bases/basis.js";
import { callback } from "../design/curves/callback.js";
import { Model } from "../design/curves/ready-made.js";
import type { Statistic } from "../inference/statistic.js";
import { restoreSolution } from "../runtime/storage/fit.js";
import type { CurveOptions } from "./curves.js";
import { checkFitOptions } from "./options.js";
import { Fit, type FitJSON, type Unstated } from "./result.js";

/**
 * Restores a model from what `toJSON` gave, or from that as text. A basis or a nonlinear model that
 * has callbacks cannot be stored, and must be supplied again.
 */
function fromJSON<S extends Statistic = Unstated>(
  json: FitJSON | string,
  options?: { readonly basis?: Basis } & Pick<CurveOptions, "model" | "jacobian">,
): Fit<S> {
  const { basis, model, jacobian } = checkFitOptions(options, ["basis", "model", "jacobian"]);
  const saved: unknown = typeof json === "string" ? JSON.parse(json) : json;
  if (model === undefined || model instanceof Model)
    return Fit.of(restoreSolution(saved, model?.basis ?? basis));
  const description = new JsonReader("stored model", saved).get("model").get("basis");
  if (description.get("name").value !== "curve" || description.get("expressions").value)
    throw new TypeError("the stored model is not a callback, and so needs no model");
  const outputs = description.get("outputs").optional((own) => own.integer(1)) ?? undefined;
  const parameters = description.get("parameters").texts();
  return Fit.of(restoreSolution(saved, callback(model, jacobian, parameters, outputs)));
}

// A bundler keeps every static method of a class. Added here, this one and the readers behind it go
// only into a program that imports `Fit`.
/** A fitted model. */
export const RestorableFit = /* @__PURE__ */ Object.assign(Fit, { fromJSON });
export type RestorableFit<S extends Statistic = Unstated> = Fit<S>;
