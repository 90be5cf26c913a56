// npm run bench:csv: the command on a CSV file of 1 GB, beside only parsing its numbers.

import { execFileSync } from "node:child_process";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { correctDigits, range } from "../test/support/numbers.js";
import { root, scratchFolder } from "../test/support/package.js";
import { Random } from "../test/support/random.js";
import { median } from "./race.js";
import { describeMachine, printTable } from "./report.js";

const file = join(scratchFolder(), "large.csv");
const random = new Random(1);
// Each row comes with both signs of its noise, so the solution is 1, 2, −3, 4 whatever the rows.
const text = range(1e5)
  .map(() => {
    const [a, b, c, noise] = range(4).map(() => random.integer(-1e6, 1e6));
    const row = (sign) =>
      [1e4 + 2 * a - 3 * b + 4 * c + sign * noise, a, b, c]
        .map((value) => (value / 1e4).toFixed(4))
        .join();
    return `${row(1)}\n${row(-1)}\n`;
  })
  .join("");
appendFileSync(file, "y,a,b,c\n");
while (statSync(file).size < 1e9) appendFileSync(file, text);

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

const RUNS = {
  "papaparse alone": ["-e", PARSE, file],
  gramfit: ["dist/esm/cli.js", file, "--y", "y", "--x", "a,b,c", "--json"],
};
const rounds = range(3).map(() =>
  Object.values(RUNS).map((args) => {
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
  }),
);
const seconds = [0, 1].map((k) => median(rounds.map((round) => round[k].seconds)));
console.log(`${describeMachine()}\n`);
printTable([
  [
    `${(statSync(file).size / 1e9).toFixed(2)} GB, 4 columns`,
    "seconds",
    "speed",
    "peak memory, MB",
    "correct digits",
  ],
  ...Object.keys(RUNS).map((name, k) => [
    name,
    seconds[k].toFixed(1),
    `${((100 * seconds[0]) / seconds[k]).toFixed(0)}%`,
    Math.max(...rounds.map((round) => round[k].megabytes)).toFixed(0),
    k === 0 ? "" : correctDigits(rounds[0][k].coefficients, [1, 2, -3, 4]).toFixed(1),
  ]),
]);
