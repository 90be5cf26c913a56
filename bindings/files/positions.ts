// The library counts rows from 0, and within a batch. A reader of a file counts them from 1.

/** `data.y[3]`, `x["a b"][3]` or `time[3]`, and `row 3 of data`. */
const CELL =
  /\b(?:(?:data|[xy])(?:\.([\w$]+)|\[("(?:[^"\\]|\\.)*")\])|(time|weights|by))\[(\d+)\]/g;
const ROW = /\brow (\d+) of (?:data|[xy])\b/g;

/**
 * An error of the library's, whose message then counts the rows of the files.
 *
 * @param before How many rows come before those that the library was given.
 */
export function inRowsOfFiles(error: unknown, before: number): unknown {
  if (!(error instanceof Error)) return error;
  const inBatch = /^batch \d/.test(error.message) && error.cause instanceof Error;
  const own = inBatch ? (error.cause as Error) : error;
  const row = (index: string): string =>
    `data row ${(before + Number(index) + 1).toLocaleString("en")}`;
  const message = own.message
    .replace(ROW, (_, index) => row(index))
    .replace(
      CELL,
      (_, name, quoted, option, index) => `${name ?? quoted ?? option} in ${row(index)}`,
    );
  // The reason for an abort may be frozen.
  return message === own.message ? own : Object.assign(own, { message });
}
