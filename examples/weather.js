// Seemingly unrelated regressions: a day's high and low temperature in Seattle have their own
// equations, but err together. Data: NOAA, through vega-datasets.

import { readFileSync } from "node:fs";
import { concat, diagnose, fit, fourier, linear, on, perOutput, summary } from "gramfit";
import { cholesky } from "gramfit/linalg";
import Papa from "papaparse";

const file = new URL("../node_modules/vega-datasets/data/seattle-weather.csv", import.meta.url);
const { data } = Papa.parse(readFileSync(file, "utf8"), { header: true, skipEmptyLines: true });
const column = (name) => data.map((day) => Number(day[name]));
const x = {
  day: data.map(({ date }) => Date.parse(date) / 864e5),
  rain: column("precipitation"),
  wind: column("wind"),
};
const y = { high: column("temp_max"), low: column("temp_min") };

const seasons = on("day", fourier({ period: 365.25, harmonics: 1 }));
const basis = perOutput([
  concat(seasons, on("rain", linear())),
  concat(seasons, on("wind", linear())),
]);

// Fit the equations apart, estimate how their errors covary, and refit with the inverse of that.
const { residualCovariance } = diagnose(fit(x, y, { basis }), x, y);
const metric = cholesky(residualCovariance).solve([
  [1, 0],
  [0, 1],
]);
console.log(summary(fit(x, y, { basis, metric })));

const [high, both, , low] = residualCovariance;
console.log(`\nThe two errors have a correlation of ${(both / Math.sqrt(high * low)).toFixed(2)}.`);
