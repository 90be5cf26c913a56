import { Model, type Recipe } from "../ready-made.js";
import { agreeing } from "./arguments.js";
import { binned } from "./bins.js";
import { best, regress, type Regression } from "./candidates.js";
import { logarithmic, standardize } from "./points.js";

const BINS = 32;
const MAX_STARTS = 3;

/** Values of log km are tried this far apart, and this far beyond the data, where the curve is straight or level. */
const [STEP, MARGIN] = [1, 3];

const recipe: Recipe = {
  expression: "vmax * x / (km + x)",
  parameters: ["vmax", "km"],
  *starts(data, given) {
    const points = standardize(logarithmic(data, "michaelisMenten()"), false);
    const { least, span, size } = points;
    const bins = binned(points, BINS);
    const candidates: (Regression & { km: number })[] = [];
    for (let log = -MARGIN; log <= span + MARGIN; log += STEP) {
      const { explained, slope, intercept } = regress(
        bins,
        (u) => 1 / (1 + Math.exp(log - span * u)),
      );
      candidates.push({ explained, slope, intercept, km: Math.exp(least + log) });
    }
    for (const { slope, km } of best(candidates, Number.isNaN(given[1]) ? MAX_STARTS : 1))
      yield agreeing(given, [size * slope, km]);
  },
};

let model: Model | undefined;

/** Saturation for x ≥ 0: `vmax * x / (km + x)`, which is half of `vmax` at `km`. */
export function michaelisMenten(): Model {
  return (model ??= new Model(recipe));
}
