import {
  affine,
  type Basis,
  categorical,
  concat,
  Fit,
  fitStream,
  type ModelOptions,
  on,
  type StreamBatch,
  type StreamOptions,
} from "../index.js";
import { type Convention, datesIn } from "./cells/numbers.js";
import { gather } from "./factors.js";
import { openSources, sizeOfSources } from "./open.js";
import type { Platform } from "./platform.js";
import type { FileSource } from "./source.js";
import type { Cells, ColumnRequest, FileOptions } from "./table.js";

type Names = string | readonly string[];

export interface FileFitOptions extends ModelOptions, Pick<StreamOptions, "signal"> {
  /** The outputs. */
  readonly y: Names;
  /** Predictors that are numbers or dates. */
  readonly x?: Names;
  /** Predictors that are categories. */
  readonly factors?: Names;
  /** The column of precision weights. */
  readonly weights?: string;
  /** It is given the columns of `x` and `factors` by name. By default it is linear in the first, with an offset for each level of the second. */
  readonly basis?: Basis;
  /** `"omit"` by default. */
  readonly missing?: "error" | "omit";
  /** How many bytes of the used columns may be held, to spare reading the files again. 64 MiB by default. */
  readonly memory?: number;
  /** How the files are written. */
  readonly read?: FileOptions;
}

const MEMORY = 2 ** 26;

/** Input that can be read only once is fitted a second time if it proves to be this small. */
const PIPE_MEMORY = 2 ** 20;

/** @internal Some of a batch's columns by name. */
export function named<T>(names: readonly string[], columns: readonly T[]): Record<string, T> {
  return Object.fromEntries(names.map((name, k) => [name, columns[k]]));
}

/** @internal A basis for some numbers, and an offset for each level of some factors. */
export function withFactors(
  x: readonly string[],
  basis: Basis<"scalar">,
  factors: readonly string[],
): Basis {
  return concat(on(x, basis), ...factors.map((name) => on(name, categorical())));
}

/** The columns that the option `standardErrors` names. The engine refuses clusters in any other form. */
function clustersIn({ standardErrors }: ModelOptions): string[] {
  const names: unknown[] = [Object(standardErrors).cluster].flat();
  return names.every((name) => typeof name === "string") ? names : [];
}

/** @internal The fit, and how its columns turned out to be written. */
export async function fitSources(
  platform: Platform,
  sources: FileSource | readonly FileSource[],
  options: FileFitOptions,
): Promise<{ fit: Fit; conventions: ReadonlyMap<string, Convention> }> {
  const {
    y: outputs,
    x: numbers,
    factors: categories,
    weights,
    memory = MEMORY,
    read,
    ...given
  } = options;
  const [y, either, factors] = [outputs, numbers, categories].map((names) => [
    ...new Set([names ?? []].flat()),
  ]);
  const x = either.filter((name) => !factors.includes(name));
  if (y.length === 0 || x.length + factors.length === 0)
    throw new TypeError("name the columns to fit in the options y, and x or factors");
  if (!(memory >= 0)) throw new RangeError(`memory must be a number of bytes, got ${memory}`);
  const clusters = clustersIn(given);
  // The engine takes a column of labels out of x, so one that is also a predictor goes in twice.
  const labels = clusters.map((name) => ([...x, ...factors].includes(name) ? `(${name})` : name));
  const model = {
    ...given,
    ...(labels.length > 0 && {
      standardErrors: { ...(given.standardErrors as object), cluster: labels },
    }),
    basis: given.basis ?? withFactors(x, affine(), factors),
    missing: given.missing ?? "omit",
    outputs: y.length,
  };
  const requests: ColumnRequest[] = [
    ...[...y, ...x].map((name) => ({ name, kind: "number" as const })),
    ...[...factors, ...clusters].map((name) => ({ name, kind: "level" as const })),
    ...(weights === undefined ? [] : [{ name: weights, kind: "weight" as const }]),
  ];
  const batchOf = (cells: Cells): StreamBatch => ({
    x: named([...x, ...factors, ...labels], cells.slice(y.length)),
    y: named(y, cells),
    weights: weights === undefined ? undefined : (cells.at(-1) as Float64Array),
  });

  const rereadable = (await sizeOfSources(platform, sources)) !== undefined;
  const room = rereadable ? memory : Math.min(memory, PIPE_MEMORY);
  let [used, share] = [0, 1];
  const onProgress: FileOptions["onProgress"] = (progress) => {
    share = progress.totalBytes ? progress.bytes / progress.totalBytes : 1;
    return read?.onProgress?.(progress);
  };
  let held: StreamBatch[] | null = [];
  let conventions: ReadonlyMap<string, Convention> | undefined;
  async function* batches(): AsyncGenerator<StreamBatch> {
    if (conventions && held) return yield* held;
    const table = await openSources(platform, sources, {
      ...read,
      onProgress,
      expect: requests.map(({ name }) => name),
    });
    let rows = 0;
    for await (const cells of gather(table.read(requests), requests)) {
      const batch = batchOf(cells);
      rows += cells[0].length;
      // Columns that are clearly not going to fit are let go at once.
      if ((used += 8 * cells.length * cells[0].length) > room * Math.min(1, 2 * share)) held = null;
      held?.push(batch);
      yield batch;
    }
    if (rows === 0) throw new RangeError("the file has no rows below its header");
    ({ conventions } = table);
  }

  const solve = (source: Parameters<typeof fitStream>[0]): Promise<Fit> =>
    // The batches are not the caller's, so the number of the one at fault would mean nothing.
    fitStream(source, model).catch((error: Error) =>
      Promise.reject(/^batch \d/.test(error.message) ? error.cause : error),
    );
  let fit = await solve(rereadable ? batches : batches());
  if (!rereadable && held) fit = await solve(batches);
  conventions ??= new Map();
  // The engine was given dates as milliseconds.
  const dates = datesIn(conventions);
  if (dates.length > 0) fit = Fit.fromJSON({ ...fit.toJSON(), dates }, { basis: model.basis });
  return { fit, conventions };
}
