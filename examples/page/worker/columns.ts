// Reads the columns that a model needs, and holds them.

import { type Cells, type Convention, openFiles, type Table, TableError } from "gramfit/files";
import type { ColumnUse } from "../model/model.js";
import type { Profile } from "../model/profile.js";
import { Refusal } from "../model/refusal.js";
import type { Header, Source } from "../protocol.js";
import type { Job } from "./job.js";
import { type Column, isMissing, type Rows } from "./rows.js";

export interface Columns extends Rows {
  readonly conventions: ReadonlyMap<string, Convention>;
}

const [PREVIEW_ROWS, PREVIEW_COLUMNS] = [3, 50];
const MAX_DISTINCT = 1000;

export function openSource(
  { files, reading }: Source,
  job: Job,
  doing = "Reading the file",
): Promise<Table> {
  return openFiles(files, {
    ...reading,
    onProgress: ({ bytes, totalBytes = bytes }) => job.step(doing, bytes / totalBytes),
  });
}

/** The columns that can be asked for by name. */
export const namesIn = ({ names }: Table): string[] => [...new Set(names)].filter(Boolean);

/** In another encoding, a column of "2 €" would pass for words. */
function checkEncoding({ reading }: Source): void {
  if (reading.encoding) return;
  const offers = [
    {
      label: "Read it as if it was saved on Windows, or as Latin-1",
      reading: { ...reading, encoding: "windows-1252" },
    },
    { label: "Go on without those characters", reading: { ...reading, encoding: "utf-8" } },
  ];
  throw new Refusal(
    "Some characters in this file, such as € or é, are not written in UTF-8.",
    offers,
    true,
  );
}

async function readPreview(source: Source, job: Job): Promise<Omit<Header, "dates">> {
  const table = await openSource(source, job);
  const names = namesIn(table);
  const header = { names, numeric: names.filter((name) => table.numeric.includes(name)) };
  if (names.some((name) => name.includes("\ufffd"))) checkEncoding(source);
  const shown = names.slice(0, PREVIEW_COLUMNS).map((name) => ({ name, kind: "text" as const }));
  try {
    for await (const cells of table.read(shown))
      return {
        ...header,
        preview: cells.map((own) =>
          Array.from(own.slice(0, PREVIEW_ROWS), (cell) => String(cell ?? "")),
        ),
      };
  } catch (error) {
    // Any other fault matters only in a column that is used, and will be met again there.
    if (!(error instanceof TableError)) throw error;
    if (error.remedies.some(({ options }) => options.encoding)) checkEncoding(source);
  }
  return { ...header, preview: [] };
}

/** A fault in one of the columns ends the search, and is reported if that column is used. */
async function findDates(source: Source, names: readonly string[], job: Job): Promise<string[]> {
  if (names.length === 0) return [];
  const table = await openSource(source, job);
  const batches = table
    .read(names.map((name) => ({ name, kind: "number" })))
    [Symbol.asyncIterator]();
  try {
    await batches.next();
    await batches.return?.();
  } catch (error) {
    if (!(error instanceof TableError)) throw error;
  }
  return names.filter((name) => table.dates.includes(name));
}

export async function readHeader(source: Source, job: Job): Promise<Header> {
  const header = await readPreview(source, job);
  const { names, numeric, preview } = header;
  const unplain = names.filter(
    (name, k) => preview[k]?.some((cell) => Number.isNaN(Number(cell))) && numeric.includes(name),
  );
  return { ...header, dates: await findDates(source, unplain, job) };
}

function join(parts: readonly Column[]): Column {
  if (parts.some(Array.isArray))
    return parts.flatMap((part) => Array.from<unknown>(part)) as Column;
  const column = new Float64Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (column.set(part as Float64Array, at), at + part.length), 0);
  return column;
}

function profile(name: string, column: Column, convention?: Convention): Profile {
  let [low, high, values] = [Infinity, -Infinity, 0];
  const seen = new Set<unknown>();
  for (const cell of column) {
    if (isMissing(cell)) continue;
    values++;
    if (!convention || seen.size < MAX_DISTINCT) seen.add(cell);
    if (!convention) continue;
    low = Math.min(low, Number(cell));
    high = Math.max(high, Number(cell));
  }
  if (seen.size === 0) throw new Refusal(`${name} has no values. Choose another column.`);
  const levels = !convention && seen.size === 2 ? [...seen].sort() : undefined;
  const kind = !convention ? "words" : convention.dates ? "date" : "number";
  return { name, kind, low, high, values, distinct: seen.size, unit: convention?.unit, levels };
}

async function readColumns(source: Source, uses: readonly ColumnUse[], job: Job): Promise<Columns> {
  if (uses.length === 0)
    throw new Refusal("The formula names no column of the file. Write it as in y ~ x.");
  await job.begin("Reading the file");
  const table = await openSource(source, job);
  const batches: Cells[] = [];
  for await (const cells of table.read(uses)) batches.push(cells);
  const columns = uses.map((_, k) => join(batches.map((cells) => cells[k])));
  if (columns[0].length === 0) throw new Refusal("The file has a header, but no rows.", [], true);
  const { conventions } = table;
  return {
    data: Object.fromEntries(uses.map(({ name }, k) => [name, columns[k]])),
    rows: columns[0].length,
    profiles: uses.map(({ name }, k) => profile(name, columns[k], conventions.get(name))),
    conventions,
  };
}

export const keyOf = ({ id, reading }: Source): string => JSON.stringify([id, reading]);

let held: { key: string; uses: readonly ColumnUse[]; columns: Columns } | undefined;

/** Columns that were read at different times might not have the same rows, so one more means reading them all. */
export async function columnsOf(
  source: Source,
  uses: readonly ColumnUse[],
  job: Job,
): Promise<Columns> {
  const find = ({ name, kind }: ColumnUse): Profile | undefined =>
    held?.columns.profiles.find(
      (own, k) =>
        own.name === name &&
        (held?.uses[k].kind === kind || (kind !== "level" && own.kind !== "words")),
    );
  if (held?.key !== keyOf(source) || uses.length === 0 || !uses.every(find))
    held = { key: keyOf(source), uses, columns: await readColumns(source, uses, job) };
  const { data, rows, conventions } = held.columns;
  return {
    data: Object.fromEntries(uses.map(({ name }) => [name, data[name]])),
    rows,
    profiles: uses.map(find) as Profile[],
    conventions,
  };
}
