// npm run bench:scale [-- stream large threads page start]: the largest inputs, and the smallest bundle.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import esbuild from "esbuild";
import { fit, fitStream, linear } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { correctDigits, range } from "../test/support/numbers.js";
import { root, scratchFolder } from "../test/support/package.js";
import { inChromium } from "./chromium.js";
import { median, race } from "./race.js";
import { printTable, runSections } from "./report.js";
import { makeProblem } from "./problem.js";

const basis = linear();
const digits = ({ coefficients }, solution) => correctDigits(coefficients, solution).toFixed(1);

async function stream() {
  const [period, size] = [1e6, 1e4];
  const { F, y, solution } = makeProblem(period, 4);
  function* batches(rows) {
    for (let row = 0; row < rows; row += size) {
      const start = row % period;
      const data = F.data.subarray(4 * start, 4 * (start + size));
      yield { x: { data, rows: size, cols: 4 }, y: y.subarray(start, start + size) };
    }
  }
  const before = process.memoryUsage.rss();
  await fitStream(batches(1e7), { basis });
  const table = [
    ["rows × 4, streamed", "seconds", "ns a row", "memory growth, MB", "correct digits"],
  ];
  for (const rows of [1e6, 1e7, 1e8, 1e9]) {
    const start = performance.now();
    const result = await fitStream(batches(rows), { basis });
    const ms = performance.now() - start;
    const growth = 1024 * process.resourceUsage().maxRSS - before;
    table.push([
      rows.toExponential().replace("+", ""),
      (ms / 1000).toFixed(3),
      ((1e6 * ms) / rows).toFixed(1),
      (growth / 1e6).toFixed(0),
      digits(result, solution),
    ]);
  }
  printTable(table);
}

function large() {
  const [period, rows, cols] = [1e6, 7e7, 8];
  const { F, y, solution } = makeProblem(period, cols);
  const repeated = (valueAt) => {
    const column = new Float64Array(rows);
    for (let i = 0; i < period; i++) column[i] = valueAt(i);
    for (let start = period; start < rows; start += period) column.copyWithin(start, 0, period);
    return column;
  };
  const x = Object.fromEntries(
    range(cols).map((k) => [`x${k}`, repeated((i) => F.data[i * cols + k])]),
  );
  const response = repeated((i) => y[i]);
  const start = performance.now();
  const result = fit(x, response, { basis });
  printTable([
    ["named columns", "GiB in x", "seconds", "correct digits"],
    [
      "7e7 × 8",
      ((8 * rows * cols) / 2 ** 30).toFixed(2),
      ((performance.now() - start) / 1000).toFixed(1),
      digits(result, solution),
    ],
  ]);
}

async function threads() {
  const { F, y, solution } = makeProblem(4e5, 64);
  const shared = makeProblem(4e5, 64, SharedArrayBuffer);
  const ways = {
    fit: () => fit(F, y, { basis }),
    "two threads, shared input": async () => fitParallel(shared.F, shared.y, { basis, threads: 2 }),
    "two threads, ordinary arrays": async () => fitParallel(F, y, { basis, threads: 2 }),
  };
  const results = [];
  for (const way of Object.values(ways)) results.push(await way());
  const times = await race(Object.values(ways));
  printTable([
    ["4e5 × 64", "median ms", "spread", "times faster than fit", "correct digits"],
    ...Object.keys(ways).map((name, k) => [
      name,
      times[k].ms.toFixed(1),
      `${(100 * times[k].spread).toFixed(0)}%`,
      (times[0].ms / times[k].ms).toFixed(2),
      digits(results[k], solution),
    ]),
  ]);
}

async function page() {
  const rows = [];
  for (const isolated of [true, false]) rows.push(...(await inChromium("pauses", { isolated })));
  printTable([["1e7 × 8 in Chromium", "ms", "longest pause, ms", "correct digits"], ...rows]);
}

function start() {
  const folder = scratchFolder();
  const [{ contents }] = esbuild.buildSync({
    stdin: { contents: 'export { fit } from "gramfit";', resolveDir: root },
    ...{ bundle: true, minify: true, format: "esm", write: false },
  }).outputFiles;
  writeFileSync(join(folder, "bundle.mjs"), contents);
  writeFileSync(
    join(folder, "first.mjs"),
    `const start = performance.now();
    const { fit } = await import("./bundle.mjs");
    const imported = performance.now();
    fit([1, 2, 3], [2, 3, 7]);
    console.log(JSON.stringify([imported - start, performance.now() - imported]));`,
  );
  const runs = range(21).map(() =>
    JSON.parse(execFileSync(process.execPath, [join(folder, "first.mjs")])),
  );
  printTable([
    ["a bundle of", "kB gzipped", "import, ms", "first fit, ms"],
    [
      "fit alone",
      (gzipSync(contents).length / 1000).toFixed(1),
      ...[0, 1].map((k) => median(runs.map((run) => run[k])).toFixed(1)),
    ],
  ]);
}

await runSections({ stream, start, threads, page, large });
