// No run may damage its input, or leave half a model.

import { once } from "node:events";
import { type BigIntStats, fstatSync } from "node:fs";
import { open, stat, writeFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { fileError } from "../files/paths.js";
import { writeFileAtomic } from "./libraries.js";

const STDIN = 0;
const STDOUT = 1;

async function statOf(file: string | number): Promise<BigIntStats | null> {
  try {
    return typeof file === "number"
      ? fstatSync(file, { bigint: true })
      : await stat(file, { bigint: true });
  } catch {
    // Whatever reads or writes it will say what is wrong.
    return null;
  }
}

const isSame = (a: BigIntStats | null, b: BigIntStats | null): boolean =>
  a !== null && b !== null && a.isFile() && a.dev === b.dev && a.ino === b.ino;

/** What each flag writes, and a mark that such a file has near its start. */
const PRODUCTS = {
  save: { what: "a model", mark: '"gramfit/fit"' },
  plot: { what: "a plot", mark: '"gramfit-plot"' },
};

type Targets = { readonly [flag in keyof typeof PRODUCTS]?: string };

async function hasMark(path: string, mark: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read().finally(() => file.close());
  return buffer.includes(mark);
}

/** Refuses to write where any of these paths reads, by whatever name, or twice to one place. */
export async function checkOutputs(paths: readonly string[], targets: Targets = {}): Promise<void> {
  const printed = await statOf(STDOUT);
  const written = [];
  for (const [flag, product] of Object.entries(PRODUCTS)) {
    const target = targets[flag as keyof Targets];
    if (target !== undefined)
      written.push({ flag, ...product, target, status: await statOf(target) });
  }
  const [first, second] = written;
  if (
    second &&
    (resolve(first.target) === resolve(second.target) || isSame(first.status, second.status))
  )
    throw new Error(`--${first.flag} and --${second.flag} would both write ${second.target}`);

  for (const path of paths) {
    const input = await statOf(path === "-" ? STDIN : path);
    const name = path === "-" ? "the file that standard input reads" : path;
    if (isSame(input, printed)) throw new Error(`the output would be written into ${name}`);
    // There is no telling what is at the far end of a pipe.
    const piped = input?.isFIFO() || input?.isSocket();
    for (const { flag, what, mark, target, status } of written) {
      if (isSame(input, status)) throw new Error(`--${flag} would overwrite the data in ${name}`);
      if (piped && status?.isFile() && status.size > 0 && !(await hasMark(target, mark))) {
        throw new Error(
          `--${flag} would overwrite ${target}, which is not ${what} and may be the data in the pipe. Remove it first.`,
        );
      }
    }
  }
  // `--save *.csv`, with its own name forgotten, would take the first of the data files.
  for (const { flag, what, mark, target, status } of written) {
    const isLikeInput = extname(target) && paths.some((path) => extname(path) === extname(target));
    const sign = flag === "plot" ? "<svg" : isLikeInput && mark;
    if (sign && status?.isFile() && status.size > 0 && !(await hasMark(target, sign)))
      throw new Error(
        `--${flag} would overwrite ${target}, which is not ${what}. Remove it first.`,
      );
  }
}

/** A file is replaced in one step. A device or a pipe cannot be. */
export async function saveText(path: string, text: string | Buffer): Promise<void> {
  const write = (await statOf(path))?.isFile() === false ? writeFile : writeFileAtomic;
  await write(path, text).catch((error) => Promise.reject(fileError("write", path, error)));
}

export async function print(text: string | Buffer): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** For what must be said, but is no part of the output. */
export function warn(text: string): void {
  console.error(`gramfit: ${text}`);
}

/** In the fewest digits that give it back. */
export const numberCell = (value: number): string => (Number.isNaN(value) ? "NA" : String(value));
