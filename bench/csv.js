// npm run bench:csv [megabytes]: the command on CSV files of 1 GB, beside only parsing their numbers.

import { appendFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { range } from "../test/support/numbers.js";
import { scratchFolder } from "../test/support/package.js";
import { Random } from "../test/support/random.js";
import { raceProcesses } from "./processes.js";

const SIZE = 1e6 * Number(process.argv[2] ?? 1000);
const file = join(scratchFolder(), "large.csv");
const random = new Random(1);
const decimal = (value) => (value / 1e4).toFixed(4);
const DAY = 86_400_000;

// Each row comes with both signs of its noise, so the solution is known whatever the rows.
const FILES = {
  "4 columns of numbers": {
    header: "y,a,b,c",
    flags: ["--x", "a,b,c"],
    solution: [1, 2, -3, 4],
    row() {
      const [a, b, c] = range(3).map(() => random.integer(-1e6, 1e6));
      return [1e4 + 2 * a - 3 * b + 4 * c, [a, b, c].map(decimal)];
    },
  },
  "numbers, dates and a quoted factor": {
    header: "y,a,day,site",
    flags: ["--x", "a,day", "--factor", "site"],
    solution: [1, 2, 0.01 / DAY, 5, 10],
    row() {
      const [a, day, site] = [1e6, 20_000, 2].map((most) => random.integer(0, most));
      const date = new Date(day * DAY).toISOString().slice(0, 10);
      const name = ["Bath, UK", "Cork", "Oslo"][site];
      return [1e4 + 2 * a + 100 * day + 5e4 * site, [decimal(a), date, `"${name}"`]];
    },
  },
};

function write({ header, row }) {
  const text = range(1e5)
    .map(() => {
      const [[y, cells], noise] = [row(), random.integer(-1e6, 1e6)];
      return `${decimal(y + noise)},${cells}\n${decimal(y - noise)},${cells}\n`;
    })
    .join("");
  appendFileSync(file, `${header}\n`);
  while (statSync(file).size < SIZE) appendFileSync(file, text);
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

for (const [title, kind] of Object.entries(FILES)) {
  write(kind);
  raceProcesses(`${(statSync(file).size / 1e9).toFixed(2)} GB, ${title}`, kind.solution, {
    "papaparse alone": ["-e", PARSE, file],
    gramfit: ["dist/esm/cli.js", file, "--y", "y", ...kind.flags, "--json"],
  });
  rmSync(file);
}
