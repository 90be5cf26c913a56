// Real data that come with the page, from vega-datasets.

import co2 from "../../node_modules/vega-datasets/data/co2-concentration.csv?url";
import temperature from "../../node_modules/vega-datasets/data/global-temp.csv?url";
import seattle from "../../node_modules/vega-datasets/data/seattle-weather-hourly-normals.csv?url";

export interface Sample {
  readonly title: string;
  readonly url: string;
  readonly x: string;
  readonly y: string;
  readonly credit: string;
}

export const SAMPLES: readonly Sample[] = [
  { title: "CO₂ at Mauna Loa", url: co2, x: "Date", y: "CO2", credit: "the Scripps CO₂ Program" },
  {
    title: "Global temperature",
    url: temperature,
    x: "year",
    y: "temp",
    credit: "NASA's Goddard Institute for Space Studies",
  },
  {
    title: "A year of hours in Seattle",
    url: seattle,
    x: "date",
    y: "temperature",
    credit: "NOAA",
  },
];
