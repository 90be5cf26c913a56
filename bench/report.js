import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { kernelBuild } from "gramfit";

export function describeMachine(runtime = `Node ${process.versions.node}`, build = kernelBuild()) {
  return `${cpus()[0].model}, ${runtime}, ${build} build`;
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
