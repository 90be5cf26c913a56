// The trend and the seasons of atmospheric CO₂ at Mauna Loa.
// Data: monthly means from the Scripps CO₂ Program, through vega-datasets.

import { readFileSync } from "node:fs";
import {
  bspline,
  concat,
  crossValidate,
  fit,
  fourier,
  intervals,
  polynomial,
  summary,
} from "gramfit";
import Papa from "papaparse";

const file = new URL("../node_modules/vega-datasets/data/co2-concentration.csv", import.meta.url);
const { data } = Papa.parse(readFileSync(file, "utf8"), { header: true, skipEmptyLines: true });
const yearsSince1960 = (date) => (Date.parse(date) - Date.parse("1960")) / (365.25 * 864e5);
const t = data.map((month) => yearsSince1960(month.Date));
const ppm = data.map((month) => Number(month.CO2));

const seasons = fourier({ period: 1, harmonics: 2 });
const model = fit({ t }, ppm, { basis: concat(polynomial(2), seasons) });
console.log(summary(model));

const forecast = intervals(model, { t: [yearsSince1960("2030-05-01")] });
const [low, high] = [forecast.predictionLower[0], forecast.predictionUpper[0]];
console.log(`\nMay 2030, if the parabola holds: ${low.toFixed(1)} to ${high.toFixed(1)} ppm\n`);

const trends = { line: polynomial(1), parabola: polynomial(2), spline: bspline({ knots: 20 }) };
for (const [name, trend] of Object.entries(trends)) {
  const { meanSquaredError } = crossValidate({ t }, ppm, { basis: concat(trend, seasons) });
  console.log(
    `With a ${name} as the trend, months left out err by ${Math.sqrt(meanSquaredError).toFixed(2)} ppm`,
  );
}
