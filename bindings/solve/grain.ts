// How small the data's smallest values are beside their largest.

import type { Reader, Reading } from "../tiles/reader.js";
import { view } from "../wasm/workspace.js";

/** For each input and output, the least and the greatest of its weighted magnitudes that are not zero. */
export type Extremes = readonly (readonly [least: number, most: number])[];

export function measureExtremes(reader: Reader, reading: Reading): Extremes {
  const { model, tile } = reader;
  const columns = [
    ...reader.inputs.flatMap((inputs, e) => inputs.map((at) => [at, reader.weightsOf(e)])),
    ...Array.from({ length: model.outputs }, (_, k) => [tile.y.address(k), reader.weightsOf(k)]),
  ];
  const extremes = columns.map((): [number, number] => [Infinity, 0]);
  reader.each((rows) => {
    columns.forEach(([at, weightsAt], k) => {
      const [values, weights] = [view(at, rows), view(weightsAt, rows)];
      let [least, most] = extremes[k];
      for (let i = 0; i < rows; i++) {
        const size = Math.abs(values[i]) * Math.sqrt(weights[i]);
        if (size > most) most = size;
        if (size < least && size > 0) least = size;
      }
      extremes[k] = [least, most];
    });
  }, reading);
  return extremes;
}

export function joinExtremes(a: Extremes, b: Extremes): Extremes {
  return a.map(([least, most], k) => [Math.min(least, b[k][0]), Math.max(most, b[k][1])]);
}

/** The smallest ratio of two values in one column. */
export function grainOf(extremes: Extremes): number {
  return extremes.reduce((grain, [least, most]) => Math.min(grain, least / most || 0), 1);
}
