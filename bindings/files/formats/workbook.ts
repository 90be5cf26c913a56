// A sheet is read as CSV, because people put the same titles, gaps and totals in both.

import { quote, TableError } from "../errors.js";
import { loosely } from "../names.js";
import type { Platform } from "../platform.js";
import type { FileOptions, Table } from "../table.js";
import type { Content } from "./content.js";
import { dateText } from "./values.js";
import { readSheets, type Sheet } from "./xlsx.js";

const BATCH = 2 ** 10;
/** How many rows of a sheet are searched for the names expected. */
const HEAD = 100;

function hasNames({ rows }: Sheet, names: readonly string[]): boolean {
  const texts = new Set(rows.slice(0, HEAD).flatMap((row) => row.map((c) => loosely(String(c)))));
  return names.every((name) => texts.has(loosely(name)));
}

/** Unless one is named, the only one that has data, or the only one with the columns expected. */
function choose(sheets: readonly Sheet[], { sheet, expect = [] }: FileOptions): Sheet {
  const filled = sheets.filter(({ rows }) => rows.length > 0);
  const ask = (question: string, among: readonly Sheet[]): never => {
    throw new TableError(
      question,
      among.map(({ name }) => ({
        options: { sheet: name } as Record<string, string>,
        when: `the data are in ${quote(name)}`,
      })),
    );
  };
  if (sheet !== undefined) {
    return (
      sheets.find(({ name }) => typeof sheet === "string" && loosely(name) === loosely(sheet)) ??
      sheets[Number(sheet) - 1] ??
      ask(`the workbook has no sheet ${quote(String(sheet))}`, filled)
    );
  }
  if (filled.length === 0) throw new TableError("the workbook is empty");
  const matching = filled.filter((candidate) => hasNames(candidate, expect));
  const likely = matching.length > 0 ? matching : filled;
  return likely.length === 1 ? likely[0] : ask("the workbook has several sheets", likely);
}

function field(value: unknown, decimal: string): string {
  if (value === null) return "";
  if (value instanceof Date) {
    // The library rounds a fraction of a day down, which can leave a whole second a millisecond short.
    const time = value.getTime();
    return dateText((time + 1) % 1000 === 0 ? time + 1 : time);
  }
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  if (typeof value === "number" && decimal === ".") return String(value);
  const text = typeof value === "number" ? String(value).replace(".", decimal) : String(value);
  return `"${text.replaceAll('"', '""')}"`;
}

async function* asCsv({ rows }: Sheet, decimal: string): AsyncGenerator<Uint8Array, void> {
  const encoder = new TextEncoder();
  for (let at = 0; at < rows.length; at += BATCH) {
    const lines = rows.slice(at, at + BATCH).map((row) => row.map((c) => field(c, decimal)).join());
    yield encoder.encode(`${lines.join("\n")}\n`);
  }
}

export async function openWorkbook(
  content: Content,
  options: FileOptions,
  openText: Platform["openText"],
): Promise<Table> {
  const sheet = choose(await readSheets(content), options);
  // Numbers are written with the mark that is announced, so none is in doubt.
  const { decimal = options.thousands === "." ? "," : "." } = options;
  const syntax = { delimiter: ",", encoding: "utf-8", quotes: "trust", lastRow: "keep" } as const;
  const table = await openText(asCsv(sheet, decimal), { ...options, ...syntax, decimal });
  return {
    names: table.names,
    numeric: table.numeric,
    nested: table.nested,
    get dates() {
      return table.dates;
    },
    // How we wrote the sheet says nothing about how another file is written.
    get conventions() {
      return new Map([...table.conventions].map(([name, { dates }]) => [name, { dates }]));
    },
    read: (requests, options) => table.read(requests, options),
    close: () => table.close(),
  };
}
