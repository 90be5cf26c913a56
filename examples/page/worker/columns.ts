// Reads the columns that a model needs, and holds them.

import type { Cells, Convention } from "gramfit/files";
import type { ColumnUse } from "../model/model.js";
import type { Profile } from "../model/profile.js";
import { Refusal } from "../model/refusal.js";
import type { Source } from "../protocol.js";
import type { Job } from "./job.js";
import { type Column, isMissing, type Rows } from "./rows.js";
import { keyOf, openSource } from "./source.js";

export interface Columns extends Rows {
  readonly conventions: ReadonlyMap<string, Convention>;
}

const MAX_DISTINCT = 1000;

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
