// npm run bench:parquet: the command on a Parquet file of 1 GB, beside only decoding its numbers.

import { statSync } from "node:fs";
import { copyTo } from "../test/support/files.js";
import { raceProcesses } from "./processes.js";

// Each row comes with both signs of its noise, and every value is exact, so the solution is 1, 2, −3, 4.
const draw = (salt) => `((hash(i // 2, ${salt}) % 2000000000000)::BIGINT - 1e12) / 2 ** 30`;
const file = await copyTo(
  `SELECT 1 + 2 * a - 3 * b + 4 * c + (1 - 2 * (i % 2)) * noise AS y, a, b, c
   FROM (SELECT i, ${draw(1)} AS a, ${draw(2)} AS b, ${draw(3)} AS c, ${draw(4)} AS noise FROM range(${42_000 * Number(process.argv[2] ?? 1000)}) AS r(i))`,
  "FORMAT parquet, COMPRESSION snappy",
);

// The fastest way that we found: typed chunks and no rows, a row group at a time, with the Wasm decompressor.
const DECODE = `
  import { asyncBufferFromFile, parquetMetadataAsync, parquetRead } from "hyparquet";
  import { compressors } from "hyparquet-compressors";
  import { openSync, readSync } from "node:fs";
  const { byteLength } = await asyncBufferFromFile(process.argv[1]);
  const descriptor = openSync(process.argv[1]);
  function slice(start, end = byteLength) {
    const bytes = new Uint8Array(end - start);
    readSync(descriptor, bytes, 0, bytes.length, start);
    return bytes.buffer;
  }
  const file = { byteLength, slice };
  const metadata = await parquetMetadataAsync(file);
  let sum = 0;
  function onChunk({ columnData }) {
    let part = 0;
    for (let i = 0; i < columnData.length; i++) part += columnData[i];
    sum += part;
  }
  for (const group of metadata.row_groups) {
    const one = { ...metadata, row_groups: [group], num_rows: group.num_rows };
    await parquetRead({ file, metadata: one, compressors, onChunk });
  }
  console.log(JSON.stringify({ sum }));`;

raceProcesses(`${(statSync(file).size / 1e9).toFixed(2)} GB, 4 columns`, [1, 2, -3, 4], {
  "hyparquet alone": ["--input-type=module", "-e", DECODE, file],
  gramfit: ["dist/esm/cli.js", file, "--y", "y", "--x", "a,b,c", "--json"],
});
