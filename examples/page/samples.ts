// Real data that come with the page, from vega-datasets.

import co2 from "../../node_modules/vega-datasets/data/co2-concentration.csv?url";
import countries from "../../node_modules/vega-datasets/data/gapminder-health-income.csv?url";
import temperature from "../../node_modules/vega-datasets/data/global-temp.csv?url";
import penguins from "../../node_modules/vega-datasets/data/penguins.json?url";
import seattle from "../../node_modules/vega-datasets/data/seattle-weather-hourly-normals.csv?url";
import type { Choice, Variable } from "./model/choice.js";

export interface Sample {
  readonly title: string;
  readonly url: string;
  readonly credit: string;
  readonly choice: Partial<Choice>;
}

const column = (name: string, role: Variable["role"] = "number"): Variable => ({ name, role });

export const SAMPLES: readonly Sample[] = [
  {
    title: "CO₂ at Mauna Loa",
    url: co2,
    credit: "the Scripps CO₂ Program",
    choice: { y: column("CO2"), predictors: [column("Date")], shape: "seasons" },
  },
  {
    title: "Global temperature",
    url: temperature,
    credit: "NASA’s Goddard Institute for Space Studies",
    choice: { y: column("temp"), predictors: [column("year")], shape: "smooth" },
  },
  {
    title: "Hours in Seattle",
    url: seattle,
    credit: "NOAA",
    choice: { y: column("temperature"), predictors: [column("date")], shape: "smooth" },
  },
  {
    title: "Wealth and health",
    url: countries,
    credit: "the Gapminder Foundation (CC BY 4.0)",
    choice: { y: column("health"), predictors: [column("income", "log")], method: "huber" },
  },
  {
    title: "Penguins",
    url: penguins,
    credit: "Palmer Station Antarctica LTER",
    choice: {
      y: column("Body Mass (g)"),
      predictors: [
        column("Flipper Length (mm)"),
        column("Beak Depth (mm)"),
        column("Species", "category"),
      ],
    },
  },
];
