// A part's header and columns: from files by their usual rules, or from Arrow streams just as they are typed.

import { createReadStream } from "node:fs";
import { hasValue } from "../../files/cells/kinds.js";
import { findColumn } from "../../files/names.js";
import { platform } from "../../files/node-platform.js";
import {
  type ColumnRequest,
  type FileOptions,
  type FileSource,
  openFiles,
} from "../../files/node.js";
import { asDates, type Column } from "../../index.js";
import { sourcesOf } from "../input.js";
import type { Sighting } from "./agreement.js";
import type { PlanFlags } from "./plan.js";

interface Header {
  readonly header: readonly string[];
  /** A value like those of a column, if its type tells. */
  readonly exampleOf?: (name: string) => unknown;
}

const bytesOf = (source: FileSource): AsyncIterable<Uint8Array> =>
  typeof source === "string" ? createReadStream(source) : process.stdin;

export async function typedHeader(path: string): Promise<Header> {
  const { arrowTables, exampleOf } = await import("../../files/formats/arrow.js");
  for await (const { schema } of arrowTables(bytesOf(sourcesOf([path])[0]))) {
    const header = schema.fields.map(({ name }) => name);
    return { header, exampleOf: (name) => exampleOf(schema.fields[header.indexOf(name)]) };
  }
  throw new Error("the Arrow stream is empty");
}

export async function fileHeader(path: string, options: FileOptions): Promise<Header> {
  const table = await openFiles(sourcesOf([path]), options);
  await table.close();
  return { header: table.names };
}

/** The library reads Arrow's columns where they lie. */
export async function* typedColumns(
  paths: readonly string[],
  requests: readonly ColumnRequest[],
): AsyncGenerator<Column[]> {
  const { arrowTables } = await import("../../files/formats/arrow.js");
  for (const source of sourcesOf(paths)) {
    for await (const table of arrowTables(bytesOf(source))) {
      const names = table.schema.fields.map(({ name }) => name);
      yield requests.map(({ name }) => table.getChildAt(findColumn(names, name)) as Column);
    }
  }
}

/** @param report It is told how the columns that had values were written, if the files are read to their end. */
export async function* fileColumns(
  paths: readonly string[],
  requests: readonly ColumnRequest[],
  flags: PlanFlags,
  report: (sighting: Omit<Sighting, "part">) => void,
): AsyncGenerator<Column[]> {
  const filled: string[] = [];
  // A cluster's writers leave a file of no bytes for a part without rows.
  for (const path of paths)
    if (path === "-" || (await platform.sizeOfPath(path)) !== 0) filled.push(path);
  if (filled.length === 0) return;
  const names = requests.map(({ name }) => name);
  const table = await openFiles(sourcesOf(filled), { ...flags, expect: names });
  const seen = new Set<string>();
  for await (const cells of table.read(requests)) {
    const { dates } = table;
    yield cells.map((values, k) => {
      if (!seen.has(names[k]) && hasValue(values)) seen.add(names[k]);
      const isDate = dates.includes(names[k]) && values instanceof Float64Array;
      return isDate ? asDates(values) : (values as Column);
    });
  }
  for (const [name, convention] of table.conventions)
    if (seen.has(name)) report({ name, convention });
}
