// npm run bench -- --help. docs/performance.md has the method.

import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { kernelBuild } from "gramfit";
import { scratchFolder } from "../test/support/package.js";
import { Random } from "../test/support/random.js";
import { CASES } from "./table.js";
import { COMMANDS } from "./commands.js";
import type { Case, Job, Size } from "./contest.js";
import { PEERS } from "./native.js";
import type { Progress } from "./race.js";
import { chart, label, type Row, rowsOf, rewriteDocs, table } from "./report.js";

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text))
    throw new InvalidArgumentError("It must be a positive whole number.");
  return Number(text);
}

program
  .name("npm run bench --")
  .argument(
    "[filter...]",
    'keep the rows whose name and size contain any of these, as in "dense 1e6x16"',
  )
  .option("--seed <n>", "vary the shapes and the data", count)
  .option("--rounds <n>", "timed turns for each contender", count, 5)
  .option("--cap <seconds>", "stop a row when one turn takes longer", count, 30)
  .option("--megabytes <n>", "the size of the command's large files, in place of 40", count)
  .option("--chromium", "run the JavaScript in a page, and leave out the command")
  .option("--chart <file>", "write the ratios as SVG")
  .addOption(
    new Option("--docs", "rewrite the tables and the chart of docs/performance.md").conflicts(
      "chromium",
    ),
  )
  .parse();
const { seed = 0, rounds, cap, megabytes, chromium = false, ...output } = program.opts();

function sizesOf({ sizes, unit }: Case): Size[] {
  return sizes.map(([n, m, goal], k) =>
    megabytes && unit === "MB" && k > 0 ? [megabytes, m, goal] : [n, m, goal],
  );
}

/** A row's shape depends on the seed and on its nominal size alone, so a filter can repeat it. */
function vary([n, m, goal]: Size): Size {
  const random = new Random(seed * 7919 + n + (m ?? 0));
  const near = (value: number): number =>
    seed ? Math.round(value * 1.33 ** random.uniform(-1, 1)) : value;
  return [near(n), m && near(m), goal];
}

const scratch = scratchFolder();

/** Nothing, if the job fails. */
async function race(job: Job): Promise<Progress | undefined> {
  const folder = mkdtempSync(join(scratch, "job-"));
  const child = fork(
    new URL("race.js", import.meta.url),
    [JSON.stringify([job, { rounds, chromium }])],
    {
      env: { ...process.env, TMPDIR: folder },
      serialization: "advanced",
      // It leads a group of processes, so that stopping it stops its peers too.
      detached: true,
    },
  );
  let stopped = false;
  const stop = (): unknown => (stopped = process.kill(-Number(child.pid), "SIGKILL"));
  const interrupt = (): never => (stop(), process.exit(130));
  let progress: Progress | undefined, timer: NodeJS.Timeout | undefined;
  process.on("SIGINT", interrupt);
  child.on("message", (message: Progress) => {
    progress = message;
    clearTimeout(timer);
    timer = setTimeout(stop, message.running === undefined ? 0 : 1000 * cap);
  });
  await once(child, "close");
  clearTimeout(timer);
  process.off("SIGINT", interrupt);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  return stopped ? progress : undefined;
}

const simplify = (text: string): string => text.toLowerCase().replaceAll(" × ", "x");
const wanted = (text: string): boolean =>
  program.args.length === 0 ||
  program.args.some((filter) => simplify(text).includes(simplify(filter)));

// A run for the docs is saved job by job, so that one that failed or was cut short can be made good with a filter.
const saved = join(tmpdir(), `gramfit-bench-${seed}.json`);
const record: Record<string, Row[]> =
  output.docs && program.args.length > 0 && existsSync(saved)
    ? JSON.parse(readFileSync(saved, "utf8"))
    : {};
const jobs = (chromium ? CASES : [...CASES, ...COMMANDS]).flatMap((entry) =>
  sizesOf(entry).map((nominal) => ({
    entry,
    nominal,
    key: `${entry.name} ${label(entry, nominal)}`,
  })),
);
const chosen = jobs.filter(({ key }) => wanted(key));
if (chosen.length === 0) program.error(`No row matches ${program.args.join(" or ")}`);
for (const [k, { entry, nominal, key }] of chosen.entries()) {
  const size = vary(nominal);
  console.error(`${k + 1}/${chosen.length} ${key}${seed ? `, as ${label(entry, size)}` : ""}`);
  record[key] = rowsOf(entry, size, await race({ name: entry.name, size, seed }), cap);
  if (output.docs) writeFileSync(saved, JSON.stringify(record));
}
const rows = jobs
  .flatMap(({ key }) => record[key] ?? [])
  .sort((a, b) => (a.ratio ?? Number.MAX_VALUE) - (b.ratio ?? Number.MAX_VALUE));

const runtime = chromium ? "Chromium" : `Node ${process.versions.node}, the ${kernelBuild()} build`;
const machine = `${cpus()[0].model}, ${cpus().length} cores, ${runtime}, seed ${seed}, ${rounds} rounds.`;
console.log(`\n${machine}\n\n${await table(rows)}`);
const [absent, failed] = [rows.some((row) => row.absent), rows.filter((row) => row.failed)];
if (absent)
  console.log(
    `Native peers were skipped: install bench/environment.yml in ${PEERS}, or set GRAMFIT_PEERS.`,
  );
if (failed.length > 0)
  program.error(`Failed: ${failed.map((row) => `${row.name} ${row.size}`).join("; ")}`);
if (output.chart) writeFileSync(output.chart, chart(rows));
if (output.docs && absent) program.error("--docs needs every peer");
if (output.docs) {
  const missing = jobs.filter(({ key }) => !record[key]).map(({ key }) => `"${key}"`);
  if (missing.length > 0) program.error(`--docs still needs ${missing.join(" ")}`);
  await rewriteDocs(rows, machine);
}
