import { Model, type Recipe } from "../ready-made.js";
import { agreeing, type BaselineOptions, givenOr, readFlag } from "./arguments.js";
import { isNearZero, standardize } from "./points.js";
import { amplitudeAt, growths, reaches } from "./rates.js";

const recipe = (baseline: boolean): Recipe => ({
  expression: `a * exp(k * (x - x0))${baseline ? " + c" : ""}`,
  parameters: baseline ? ["a", "k", "c", "x0"] : ["a", "k", "x0"],
  origin: "x0",
  *starts(data, given) {
    const points = standardize(data, baseline);
    for (const growth of growths(points, given[1], [-1, 1])) {
      const { rate, anchor, constant } = growth;
      const origins = isNearZero(points) ? [0, points.least] : [points.least];
      const x0 = givenOr(
        given[given.length - 1],
        origins.find((x) => reaches(growth, x)) ?? anchor,
      );
      const a = amplitudeAt(growth, x0);
      yield agreeing(given, baseline ? [a, rate, constant, x0] : [a, rate, x0]);
    }
  },
});

const models: Model[] = [];

/**
 * Growth or decay: `a * exp(k * (x - x0)) + c`. `x0` is not fitted. It is 0 if that is near the data, and
 * otherwise, as for years and dates, an x of the data. `start: { x0 }` chooses it.
 */
export function exponential(options?: BaselineOptions): Model {
  const baseline = readFlag(options, "baseline", true);
  return (models[Number(baseline)] ??= new Model(recipe(baseline)));
}
