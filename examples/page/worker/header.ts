// A first look at a file: its columns, and what they seem to hold.

import { TableError } from "gramfit/files";
import { Refusal } from "../model/refusal.js";
import type { Header, Source } from "../protocol.js";
import type { Job } from "./job.js";
import { namesIn, openSource } from "./source.js";

const [PREVIEW_ROWS, PREVIEW_COLUMNS] = [3, 50];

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
  const header = {
    names,
    numeric: [...new Set(table.numeric)].filter(Boolean),
    nested: table.nested,
  };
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
  try {
    // The first batch is enough.
    for await (const cells of table.read(names.map((name) => ({ name, kind: "number" }))))
      if (cells[0].length > 0) break;
  } catch (error) {
    if (!(error instanceof TableError)) throw error;
  }
  return names.filter((name) => table.dates.includes(name));
}

export async function readHeader(source: Source, job: Job): Promise<Header> {
  const header = await readPreview(source, job);
  const { names, numeric, preview } = header;
  const isPlain = (k: number): boolean => preview[k]?.every((cell) => !Number.isNaN(Number(cell)));
  const unplain = names
    .slice(0, PREVIEW_COLUMNS)
    .filter((name, k) => numeric.includes(name) && !isPlain(k));
  return { ...header, dates: await findDates(source, unplain, job) };
}
