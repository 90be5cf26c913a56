// Draws the pictures of the guide, into build/plots or a given folder: node examples/plots.js docs/plots
// Data: StatLib's cars, and the temperatures of NASA's Goddard Institute, through vega-datasets.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fit, fitNonlinear, roughness } from "gramfit";
import { plotFit } from "gramfit/present";
import Papa from "papaparse";

const read = (name) =>
  readFileSync(new URL(`../node_modules/vega-datasets/data/${name}`, import.meta.url), "utf8");
const cars = JSON.parse(read("cars.json"));
const years = Papa.parse(read("global-temp.csv"), {
  header: true,
  dynamicTyping: true,
  skipEmptyLines: true,
}).data;

const missing = "omit";
const decay = "Miles_per_Gallon ~ a * exp(-k * Horsepower) + c";
const plots = {
  cars: plotFit(fit("Miles_per_Gallon ~ Weight_in_lbs + Origin", cars, { missing }), cars),
  decay: plotFit(fitNonlinear(decay, cars, { start: { k: 0.01 }, missing }), cars),
  temperature: plotFit(fit("temp ~ ns(year, df = 12)", years, { penalty: roughness() }), years),
};

const [folder = "build/plots"] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
for (const [name, svg] of Object.entries(plots)) writeFileSync(join(folder, `${name}.svg`), svg);
console.log(`Wrote ${Object.keys(plots).length} plots to ${folder}`);
