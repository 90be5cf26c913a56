// The rest of the table: the command on files, beside a process that only reads their numbers.

import { execFileSync } from "node:child_process";
import { type Case, type Work, yardstick } from "./contest.js";

const REPORT =
  "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))";

/** Runs Node on a program that prints a line of JSON. */
function node(...args: string[]): Work {
  const work: Work = () => {
    const [result, kibibytes] = execFileSync(process.execPath, ["--import", REPORT, ...args], {
      encoding: "utf8",
    }).split("\n");
    work.megabytes = Math.max(work.megabytes ?? 0, Number(kibibytes) * 1.024e-3);
    return JSON.parse(result).coefficients;
  };
  return work;
}

// The fastest way that we found: blocks of rows, with + in place of dynamicTyping, and not its "fast mode".
const PARSE = `
  let sum = 0;
  require("papaparse").parse(require("node:fs").createReadStream(process.argv[1], "utf8"), {
    delimiter: ",",
    fastMode: false,
    chunk({ data }) {
      for (const row of data) for (let k = 0; k < row.length; k++) sum += +row[k] || 0;
    },
    complete: () => console.log(JSON.stringify({ sum })),
  });`;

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

const READERS = {
  csv: { name: "papaparse alone", args: ["-e", PARSE], goal: 1.5 },
  parquet: { name: "hyparquet alone", args: ["--input-type=module", "-e", DECODE], goal: 0.9 },
};
const NUMBERS = {
  y: "1 + 2 * a - 3 * b + 4 * c",
  columns: "a, b, c",
  flags: ["--x", "a,b,c"],
  solution: [1, 2, -3, 4],
};
const MIXED = {
  y: "1 + 2 * a + 0.01 * days + 5 * level",
  columns: "a, DATE '1970-01-01' + days AS day, ['Bath, UK', 'Cork', 'Oslo'][level + 1] AS site",
  flags: ["--x", "a,day", "--factor", "site"],
  solution: [1, 2, 0.01 / 86_400_000, 5, 10],
};

const command = (name: string, format: "csv" | "parquet", model = NUMBERS): Case => ({
  name: `command, ${name}`,
  sizes: [[1], [40, undefined, READERS[format].goal]],
  unit: "MB",
  aim: "300 MB",
  async prepare({ n: megabytes, random }) {
    const { copyTo } = await import("../test/support/files.js");
    const draw = (count: number): string => `(hash(i // 2, ${random.word()}) % ${count})::BIGINT`;
    // Text has four decimals. Parquet has doubles that are too long to compress.
    const real = (): string =>
      format === "csv" ? `(${draw(2e6)} - 1000000) * 0.0001` : `(${draw(2e12)} - 1e12) / 2 ** 30`;
    const bytesPerRow = format === "csv" ? 34 : 24;
    // Each row comes with both signs of its noise, so the solution is known whatever the rows.
    const file = await copyTo(
      `SELECT ${model.y} + (1 - 2 * (i % 2)) * noise AS y, ${model.columns}
       FROM (SELECT i, ${real()} AS a, ${real()} AS b, ${real()} AS c, ${real()} AS noise,
                    ${draw(2e4)}::INTEGER AS days, ${draw(3)} AS level
             FROM range(${2 * Math.round((5e5 * megabytes) / bytesPerRow)}) AS r(i))`,
      `FORMAT ${format}`,
    );
    return [
      node("dist/esm/cli.js", file, "--y", "y", ...model.flags, "--json"),
      yardstick(READERS[format].name, node(...READERS[format].args, file), model.solution),
    ];
  },
});

export const COMMANDS = [
  command("CSV of numbers", "csv"),
  command("CSV with dates and a factor", "csv", MIXED),
  command("Parquet", "parquet"),
];
