import type { Basis } from "../design/bases/basis.js";
import type { Statistic } from "../inference/statistic.js";
import { restoreSolution } from "../runtime/storage/fit.js";
import { checkFitOptions } from "./options.js";
import { Fit, type FitJSON, type Unstated } from "./result.js";

/**
 * Restores a model from what `toJSON` gave, or from that as text. A basis that has callbacks cannot
 * be stored, and must be supplied again.
 */
function fromJSON<S extends Statistic = Unstated>(
  json: FitJSON | string,
  options?: { readonly basis?: Basis },
): Fit<S> {
  const { basis } = checkFitOptions(options, ["basis"]);
  return Fit.of(restoreSolution(typeof json === "string" ? JSON.parse(json) : json, basis));
}

// A bundler keeps every static method of a class. Added here, this one and the readers behind it go
// only into a program that imports `Fit`.
/** A fitted model. */
export const RestorableFit = /* @__PURE__ */ Object.assign(Fit, { fromJSON });
export type RestorableFit<S extends Statistic = Unstated> = Fit<S>;
