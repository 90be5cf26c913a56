import { execFileSync } from "node:child_process";

/** Runs a module in a Node of its own, on the same Wasm build if it can, and returns what it printed. */
export function runScript(input, flags = []) {
  const args = [
    ...process.execArgv.filter((flag) => flag.includes("wasm")),
    ...flags,
    "--input-type=module",
  ];
  return execFileSync(process.execPath, args, { input, encoding: "utf8", timeout: 100_000 });
}
