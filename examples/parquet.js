// Streams a Parquet file into a fit, a row group at a time.
// Data: 3 million flights from the US Bureau of Transportation Statistics, through vega-datasets.

import { fileURLToPath } from "node:url";
import { concat, fitStream, fourier, linear, on, pick, summary } from "gramfit";
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";

const path = fileURLToPath(
  new URL("../node_modules/vega-datasets/data/flights-3m.parquet", import.meta.url),
);
const file = await asyncBufferFromFile(path);
const metadata = await parquetMetadataAsync(file);

async function* batches() {
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    const columns = ["date", "distance", "delay"];
    // Records with a Date and two bigints, which are taken as they are.
    const flights = await parquetReadObjects({
      file,
      metadata,
      compressors,
      columns,
      rowStart,
      rowEnd,
    });
    yield { x: flights, y: pick(flights, "delay") };
    rowStart = rowEnd;
  }
}

const timeOfDay = on("date", fourier({ period: 864e5, harmonics: 2 }));
const model = await fitStream(batches(), {
  basis: concat(timeOfDay, on("distance", linear())),
  missing: "omit",
});
console.log(summary(model));
