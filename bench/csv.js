// npm run bench:csv [megabytes]: the command on CSV files of 1 GB, beside only parsing their numbers.

import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { correctDigits, range } from "../test/support/numbers.js";
import { root, scratchFolder } from "../test/support/package.js";
import { Random } from "../test/support/random.js";
import { median } from "./race.js";
import { describeMachine, printTable } from "./report.js";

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

// The fastest way that we found: blocks of rows, with + in place of dynamicTyping.
const PARSE = `
  let sum = 0;
  require("papaparse").parse(require("node:fs").createReadStream(process.argv[1], "utf8"), {
    delimiter: ",",
    chunk({ data }) {
      for (const row of data) for (let k = 0; k < row.length; k++) sum += +row[k] || 0;
    },
    complete: () => console.log(JSON.stringify({ sum })),
  });`;
const REPORT =
  "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))";

function run(args) {
  const start = performance.now();
  const [result, kilobytes] = execFileSync(process.execPath, ["--import", REPORT, ...args], {
    cwd: root,
    encoding: "utf8",
  }).split("\n");
  return {
    seconds: (performance.now() - start) / 1000,
    megabytes: kilobytes * 1.024e-3,
    ...JSON.parse(result),
  };
}

console.log(describeMachine());
for (const [title, kind] of Object.entries(FILES)) {
  write(kind);
  const runs = {
    "papaparse alone": ["-e", PARSE, file],
    gramfit: ["dist/esm/cli.js", file, "--y", "y", ...kind.flags, "--json"],
  };
  const rounds = range(3).map(() => Object.values(runs).map(run));
  const seconds = [0, 1].map((k) => median(rounds.map((round) => round[k].seconds)));
  const size = `${(statSync(file).size / 1e9).toFixed(2)} GB`;
  console.log();
  printTable([
    [`${size}, ${title}`, "seconds", "speed", "peak memory, MB", "correct digits"],
    ...Object.keys(runs).map((name, k) => [
      name,
      seconds[k].toFixed(1),
      `${((100 * seconds[0]) / seconds[k]).toFixed(0)}%`,
      Math.max(...rounds.map((round) => round[k].megabytes)).toFixed(0),
      k === 0 ? "" : correctDigits(rounds[0][k].coefficients, kind.solution).toFixed(1),
    ]),
  ]);
  rmSync(file);
}
