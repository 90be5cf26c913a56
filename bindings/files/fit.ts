// Opens files for a fit, and reports what came of it.

import type { Column, Fit, Fits } from "../index.js";
import type { Convention } from "./cells/numbers.js";
import { openSources, sizeOfSources } from "./open.js";
import type { FileFitOptions, FileFitter, FileModelOptions, Sources } from "./options.js";
import type { Platform } from "./platform.js";
import { Rows } from "./rows.js";
import { select } from "./selection.js";
import { type Job, solve } from "./solve.js";
import { abandon, listSources } from "./source.js";
import type { Cells, ColumnRequest, FileOptions, Table } from "./table.js";

const MEMORY = 2 ** 26;

/** @internal What a front end wants of the rows, besides the fit. */
export interface Extras {
  /** Columns whose text is wanted for each window. */
  readonly texts?: readonly string[];
  /** How many rows are wanted if they are not all held. */
  readonly sample?: number;
}

/** @internal */
export interface Fitted {
  readonly result: Fit | Fits;
  /** How the columns of numbers turned out to be written. */
  readonly conventions: ReadonlyMap<string, Convention>;
  /** For each column of dates, the milliseconds from its first to its last. */
  readonly spans: Readonly<Record<string, number>>;
  readonly rows: number;
  /** All the rows if they were held, or else any sample. */
  readonly data?: Record<string, Column>;
  readonly isWhole: boolean;
  readonly texts: Cells;
}

/** @internal */
export async function fitSources(
  platform: Platform,
  sources: Sources,
  { memory = MEMORY, read, signal, ...given }: FileFitOptions,
  { texts = [], sample }: Extras = {},
): Promise<Fitted> {
  // The calls know different options, and refuse the others even if they are undefined.
  const options: FileModelOptions = Object.fromEntries(
    Object.entries(given).filter(([, value]) => value !== undefined),
  );
  const selection = select(options);
  if (!(memory >= 0)) throw new RangeError(`memory must be a number of bytes, got ${memory}`);

  const rereadable = (await sizeOfSources(platform, sources)) !== undefined;
  let share = 1;
  const onProgress: FileOptions["onProgress"] = (progress) => {
    if (signal?.aborted) throw signal.reason;
    share = progress.totalBytes ? progress.bytes / progress.totalBytes : 1;
    return read?.onProgress?.(progress);
  };
  const expect = [...selection.expect, ...texts];
  const open = (): Promise<Table> =>
    openSources(platform, sources, { ...read, onProgress, expect });

  return unlessAborted(signal, sources, async () => {
    const table = await open();
    let rows: Rows | undefined;
    try {
      const chosen = selection.among(table.names);
      const copied = texts.map((name): ColumnRequest => ({ name, kind: "text" }));
      rows = new Rows(table, open, [...chosen.requests, ...copied], sample);
      const job = { options, chosen, rows, memory, rereadable, signal, share: () => share };
      const [result, held] = await solve({ ...job, absorbs: selection.absorbs });
      const kept = held ?? rows.sample?.cells;
      return {
        result,
        conventions: rows.table.conventions,
        spans: rows.spans,
        rows: rows.count,
        data: kept && chosen.data(rows.columns(kept)),
        isWhole: held !== undefined,
        texts: held?.slice(chosen.requests.length) ?? [],
      };
    } finally {
      await (rows ?? table).close();
    }
  });
}

/** A stream may be stuck, and must not hold up the rejection. */
function unlessAborted<T>(
  signal: Job["signal"],
  sources: Sources,
  work: () => Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => {
      reject(signal?.reason);
      for (const source of listSources(sources)) abandon(source).catch(() => {});
    };
    if (signal?.aborted) return stop();
    signal?.addEventListener("abort", stop);
    work()
      .finally(() => signal?.removeEventListener("abort", stop))
      .then(resolve, reject);
  });
}

/** @internal */
export const fitterOn = (platform: Platform): FileFitter =>
  (async (sources: Sources, options: FileFitOptions) =>
    (await fitSources(platform, sources, options)).result) as FileFitter;
