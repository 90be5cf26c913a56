// Fits the rows of files by the quickest call that their size allows.

import {
  type Fit,
  fit,
  fitMany,
  fitNonlinear,
  fitRolling,
  type Fits,
  fitStream,
} from "../index.js";
import { type FileFitOptions, type FileModelOptions, isNonlinear } from "./options.js";
import { inRowsOfFiles } from "./positions.js";
import type { Rows } from "./rows.js";
import type { Chosen } from "./selection.js";
import type { Cells } from "./table.js";

const MIB = 2 ** 20;

/** What needs all the rows at once may hold so much, or `memory` if that is more. */
const MAX_HELD = 512 * MIB;

export interface Job extends Pick<FileFitOptions, "signal"> {
  readonly options: FileModelOptions;
  readonly absorbs: boolean;
  readonly chosen: Chosen;
  readonly rows: Rows;
  readonly memory: number;
  readonly rereadable: boolean;
  /** How much of the files has been read, or 1 if that is not known. */
  share(): number;
}

/** The result, and all the rows if they were held. */
export async function solve(job: Job): Promise<[result: Fit | Fits, held?: Cells]> {
  const { options, rows, memory } = job;
  if (job.absorbs && options.halfLife !== undefined)
    throw new TypeError("a half-life cannot be combined with absorbed effects");
  const needy =
    options.window !== undefined
      ? "windows"
      : options.by !== undefined
        ? "groups"
        : job.absorbs && "absorbed effects";
  if (needy) return inMemory(job, await holdAll(job, `${needy} need all the rows in memory`));
  if (options.halfLife !== undefined) return [await streamed(job, false)];

  const repeats = isNonlinear(options) || (options.loss ?? options.family) !== undefined;
  // A fit that may take only one pass does not wait for columns that are clearly not going to fit.
  const room = (): number => (repeats ? 1 : Math.min(1, Math.max(1 / 8, 2 * job.share())));
  const held = await rows.hold((bytes) => bytes <= memory * room());
  if (held) return inMemory(job, held);
  try {
    return [await streamed(job, job.rereadable)];
  } catch (error) {
    // The library is the judge of what one pass can do, and refuses the rest by its first batch.
    if (job.rereadable || !rows.isAtStart || job.signal?.aborted) throw error;
    return inMemory(
      job,
      await holdAll(job, "this fit must hold the rows of a pipe, unlike those of a file"),
    );
  }
}

async function holdAll({ rows, memory }: Job, reason: string): Promise<Cells> {
  const limit = Math.max(memory, MAX_HELD);
  const held = await rows.hold((bytes) => bytes <= limit);
  if (held) return held;
  throw new RangeError(
    `${reason}, and the used columns pass the limit of ${Math.floor(limit / MIB).toLocaleString("en")} MiB. Allow more memory.`,
  );
}

function callFor(options: FileModelOptions): (...given: ReturnType<Chosen["call"]>) => Fit | Fits {
  if (options.window !== undefined) return fitRolling as never;
  if (options.by !== undefined) return fitMany as never;
  return (isNonlinear(options) ? fitNonlinear : fit) as never;
}

function inMemory({ options, chosen, rows }: Job, held: Cells): [Fit | Fits, Cells] {
  try {
    return [callFor(options)(...chosen.call(rows.columns(held))), held];
  } catch (error) {
    throw inRowsOfFiles(error, 0);
  }
}

function streamed({ chosen, rows, signal }: Job, again: boolean): Promise<Fit> {
  async function* batches(): AsyncGenerator<never, void> {
    for await (const columns of rows.pass()) yield chosen.batch(columns) as never;
  }
  return fitStream(again ? batches : batches(), { ...chosen.streaming, signal }).catch(
    (error: unknown) => Promise.reject(inRowsOfFiles(error, rows.before)),
  );
}
