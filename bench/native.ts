// A native peer is a process that times itself, on arrays that are already in its own memory.
// Its folder holds `code`, and row-major doubles as `arrays/NAME-ROWS[-COLS]`. For each line of
// seconds that it reads, it takes a turn, writes doubles to `answer`, and prints the seconds of a call.

import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { root, scratchFolder } from "../test/support/package.js";
import type { Native, Runner } from "./contest.js";

export const PEERS = resolve(process.env.GRAMFIT_PEERS ?? join(homedir(), ".cache/gramfit-peers"));
const PROGRAMS = { python: ["bin/python", "bench/peer.py"], R: ["bin/Rscript", "bench/peer.R"] };

/** Nothing, if the language is not installed. */
export function nativeRunner({
  language,
  arrays,
  code,
}: Native): (Runner & { close(): void }) | undefined {
  const [program, script] = PROGRAMS[language];
  if (!existsSync(join(PEERS, program))) return undefined;
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "arrays"));
  writeFileSync(join(cwd, "code"), code);
  for (const [name, array] of Object.entries(arrays)) {
    const [values, ...shape] =
      "data" in array ? [array.data, array.rows, array.cols] : [array, array.length];
    writeFileSync(join(cwd, "arrays", [name, ...shape].join("-")), values);
  }
  const env = { ...process.env, OPENBLAS_NUM_THREADS: "1", OMP_NUM_THREADS: "1" };
  const child = spawn(join(PEERS, program), [join(root, script)], {
    cwd,
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    answer: async () => new Float64Array(new Uint8Array(readFileSync(join(cwd, "answer"))).buffer),
    close: () => void child.stdin.end(),
    async turn(seconds) {
      child.stdin.write(`${seconds}\n`);
      const { done, value } = await lines.next();
      if (done) throw new Error(`The peer in ${language} stopped`);
      return Number(value);
    },
  };
}
