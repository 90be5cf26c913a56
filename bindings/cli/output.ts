// No run may damage its input, or leave half a model.

import { once } from "node:events";
import { type BigIntStats, fstatSync } from "node:fs";
import { open, stat, writeFile } from "node:fs/promises";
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

async function holdsModel(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read().finally(() => file.close());
  return buffer.includes('"gramfit/fit"');
}

/** Refuses to write where any of these paths reads, by whatever name. */
export async function checkOutputs(paths: readonly string[], save?: string): Promise<void> {
  const [printed, saved] = [await statOf(STDOUT), save === undefined ? null : await statOf(save)];
  for (const path of paths) {
    const input = await statOf(path === "-" ? STDIN : path);
    const name = path === "-" ? "the file that standard input reads" : path;
    if (isSame(input, printed)) throw new Error(`the output would be written into ${name}`);
    if (isSame(input, saved)) throw new Error(`--save would overwrite the data in ${name}`);
    // There is no telling what is at the far end of a pipe.
    const piped = input?.isFIFO() || input?.isSocket();
    if (piped && save && saved?.isFile() && saved.size > 0 && !(await holdsModel(save))) {
      throw new Error(
        `--save would overwrite ${save}, which is not a model and may be the data in the pipe. Remove it first.`,
      );
    }
  }
}

/** A file is replaced in one step. A device or a pipe cannot be. */
export async function saveText(path: string, text: string): Promise<void> {
  const write = (await statOf(path))?.isFile() === false ? writeFile : writeFileAtomic;
  await write(path, text).catch((error) => Promise.reject(fileError("write", path, error)));
}

export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}
