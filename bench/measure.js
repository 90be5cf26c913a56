import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import Benchmark from "benchmark";
import { kernelBuild } from "gramfit";

const ROUNDS = 3;

const quantile = (sorted, p) => sorted[Math.round(p * (sorted.length - 1))];

export const median = (values) =>
  quantile(
    values.toSorted((a, b) => a - b),
    0.5,
  );

/** Seconds for each call. An `async` function is waited for. */
function sample(work) {
  const defer = work[Symbol.toStringTag] === "AsyncFunction";
  return new Promise((resolve, reject) => {
    new Benchmark({
      ...{ defer, maxTime: 0.6, minSamples: 1 },
      fn: defer ? (deferred) => work().then(() => deferred.resolve(), reject) : work,
      onComplete: ({ target }) =>
        target.error ? reject(target.error) : resolve(target.stats.sample),
    }).run();
  });
}

/**
 * Times some functions with benchmark.js. They take turns over several rounds, so that a noisy spell
 * on the machine falls on all of them. Returns each one's median in ms, and its interquartile range
 * as a share of that.
 */
export async function race(contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [k, fn] of contenders.entries()) samples[k].push(...(await sample(fn)));
  }
  return samples.map((seconds) => {
    const sorted = seconds.toSorted((a, b) => a - b);
    const middle = quantile(sorted, 0.5);
    return {
      ms: 1000 * middle,
      spread: (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / middle,
    };
  });
}

export function describeMachine() {
  return `${cpus()[0].model}, Node ${process.versions.node}, ${kernelBuild()} build`;
}

/** Runs the sections named on the command line, or all. Each has a process, so that none disturbs the next. */
export async function runSections(sections) {
  const asked = process.argv.slice(2);
  if (asked.length === 1) return sections[asked[0]]();
  console.log(`${describeMachine()}\n`);
  for (const name of asked.length > 0 ? asked : Object.keys(sections)) {
    execFileSync(process.execPath, [...process.execArgv, process.argv[1], name], {
      stdio: "inherit",
    });
  }
}

/** Prints rows of cells as a Markdown table. The first row is the header. */
export function printTable(rows) {
  const widths = rows[0].map((_, k) => Math.max(3, ...rows.map((row) => String(row[k]).length)));
  const line = (cells) =>
    `| ${cells.map((cell, k) => String(cell)[k === 0 ? "padEnd" : "padStart"](widths[k])).join(" | ")} |`;
  const rule = widths.map((width, k) => "-".repeat(width - 1) + (k === 0 ? "-" : ":"));
  console.log([rows[0], rule, ...rows.slice(1)].map(line).join("\n") + "\n");
}
