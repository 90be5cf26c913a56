import { Model, type Recipe } from "../ready-made.js";
import { agreeing, givenOr } from "./arguments.js";
import { logarithmic, standardize } from "./points.js";
import { amplitudeAt, growths, reaches } from "./rates.js";

const recipe: Recipe = {
  expression: "a * (x / x0)^b",
  parameters: ["a", "b", "x0"],
  origin: "x0",
  *starts(data, given) {
    const logs = logarithmic(data, "power()");
    const points = standardize(logs, false);
    // At x = 0 the curve is zero for every positive b, and infinite for every negative one.
    const signs = data.x.includes(0) ? [1] : [-1, 1];
    for (const growth of growths(points, given[1], signs)) {
      const origin = [0, points.least].find((log) => reaches(growth, log)) ?? growth.anchor;
      // exp(log x) is not quite x.
      const x0 = givenOr(given[2], data.x[logs.x.indexOf(origin)] ?? Math.exp(origin));
      yield agreeing(given, [amplitudeAt(growth, Math.log(x0)), growth.rate, x0]);
    }
  },
};

let model: Model | undefined;

/**
 * A power law for x ≥ 0: `a * (x / x0)^b`. `x0` is not fitted. It is 1 unless that would make `a` extreme, and
 * otherwise an x of the data. `start: { x0 }` chooses it.
 */
export function power(): Model {
  return (model ??= new Model(recipe));
}
