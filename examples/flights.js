// How does a flight's delay depend on its distance and its time of day?
// Data: 200,000 flights from the US Bureau of Transportation Statistics, through vega-datasets.

import { readFileSync } from "node:fs";
import { fit } from "gramfit";

const file = new URL("../node_modules/vega-datasets/data/flights-200k.json", import.meta.url);
const flights = JSON.parse(readFileSync(file, "utf8"));
const column = (name) => Float64Array.from(flights, (flight) => flight[name]);
const [delay, miles, hour] = ["delay", "distance", "time"].map(column);

function timedFit() {
  const start = performance.now();
  const model = fit({ miles, hour }, delay);
  return { model, ms: (performance.now() - start).toFixed(1) };
}

const first = timedFit();
const { model, ms } = Array.from({ length: 20 }, timedFit).at(-1);

console.log(`Delay in minutes, from ${model.observations} flights\n`);
console.log("term".padEnd(14) + "estimate".padStart(12) + "std. error".padStart(12));
model.terms.forEach((term, k) => {
  const numbers = [model.coefficients[k], model.standardErrors[k]];
  console.log(term.padEnd(14) + numbers.map((value) => value.toFixed(6).padStart(12)).join(""));
});
const [expected] = model.predict({ miles: [1000], hour: [18] });
console.log(
  `\nR² is ${model.rSquared.toFixed(4)}. For 1,000 miles at 18:00, expect ${expected.toFixed(1)} minutes.`,
);
console.log(`The first fit took ${first.ms} ms, compiling included. A repeat took ${ms} ms.`);
