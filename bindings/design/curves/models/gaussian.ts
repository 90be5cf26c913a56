import { Model, type Recipe } from "../ready-made.js";
import { agreeing, type BaselineOptions, readFlag } from "./arguments.js";
import { binned } from "./bins.js";
import { peaks } from "./peaks.js";
import { standardize } from "./points.js";

const BINS = 512;

const recipe = (baseline: boolean): Recipe => ({
  expression: `height * exp(-((x - centre) / width)^2 / 2)${baseline ? " + baseline" : ""}`,
  parameters: ["height", "centre", "width", ...(baseline ? ["baseline"] : [])],
  *starts(data, given) {
    const points = standardize(data, baseline);
    const { least, span, level, size } = points;
    const found = peaks(binned(points, BINS), (given[1] - least) / span, Math.abs(given[2]) / span);
    for (const { slope, centre, width, intercept } of found)
      yield agreeing(given, [
        size * slope,
        least + span * centre,
        span * width,
        level + size * intercept,
      ]);
  },
  canonical: ([height, centre, width, ...rest]) => [height, centre, Math.abs(width), ...rest],
});

const models: Model[] = [];

/**
 * A peak, or with a negative height a dip: `height * exp(-((x - centre) / width)^2 / 2) + baseline`. The width is a
 * standard deviation, and positive.
 */
export function gaussian(options?: BaselineOptions): Model {
  const baseline = readFlag(options, "baseline", true);
  return (models[Number(baseline)] ??= new Model(recipe(baseline)));
}
