import { cpus } from "node:os";
import Benchmark from "benchmark";
import { kernelBuild } from "gramfit";

const ROUNDS = 3;

const quantile = (sorted, p) => sorted[Math.round(p * (sorted.length - 1))];

/**
 * Times some functions with benchmark.js. They take turns over several rounds, so that a noisy spell
 * on the machine falls on all of them. Returns each one's median in ms, and its interquartile range
 * as a share of that.
 */
export function race(contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    contenders.forEach((fn, k) => {
      const benchmark = new Benchmark({ fn, maxTime: 0.6, minSamples: 1 }).run();
      if (benchmark.error) throw benchmark.error;
      samples[k].push(...benchmark.stats.sample);
    });
  }
  return samples.map((seconds) => {
    const sorted = seconds.toSorted((a, b) => a - b);
    const median = quantile(sorted, 0.5);
    return {
      ms: 1000 * median,
      spread: (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / median,
    };
  });
}

export function describeMachine() {
  return `${cpus()[0].model}, Node ${process.versions.node}, ${kernelBuild()} build`;
}

/** Prints rows of cells as a Markdown table. The first row is the header. */
export function printTable(rows) {
  const widths = rows[0].map((_, k) => Math.max(3, ...rows.map((row) => String(row[k]).length)));
  const line = (cells) =>
    `| ${cells.map((cell, k) => String(cell)[k === 0 ? "padEnd" : "padStart"](widths[k])).join(" | ")} |`;
  const rule = widths.map((width, k) => "-".repeat(width - 1) + (k === 0 ? "-" : ":"));
  console.log([rows[0], rule, ...rows.slice(1)].map(line).join("\n") + "\n");
}
