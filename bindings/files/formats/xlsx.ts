// From the bytes of a workbook to the cells of its sheets.

import CRC32 from "crc-32";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import readWorkbook from "read-excel-file/universal";
import { TableError } from "../errors.js";
import { type Content, damaged, enforce, hold, viewOf } from "./content.js";

export interface Sheet {
  readonly name: string;
  readonly rows: readonly (readonly unknown[])[];
}

const LIMIT = {
  what: "a workbook, once unpacked,",
  bytes: 128e6,
  advice: "Save the sheet as CSV.",
};
/** Counting the empty ones above and to the left of a value. */
const MAX_CELLS = 20e6;

const DIRECTORY_ENTRY = 0x02014b50;

/** The checksums in a zip's directory, which fflate does not verify. */
function checksums(zip: Uint8Array): Set<number> {
  const view = viewOf(zip);
  const sums = new Set<number>();
  for (let at = 0; at + 20 <= zip.length; at++)
    if (view.getUint32(at, true) === DIRECTORY_ENTRY) sums.add(view.getInt32(at + 16, true));
  return sums;
}

function unzip(zip: Uint8Array): Record<string, Uint8Array> {
  const isNeeded = (name: string): boolean => /^xl\/.*\.xml(\.rels)?$/.test(name);
  // The directory alone tells whether to go on. No part is unpacked past the size that it gives.
  const sizes = new Map<string, number>();
  unzipSync(zip, { filter: ({ name, originalSize }) => !sizes.set(name, originalSize) });
  if (!sizes.has("xl/workbook.xml"))
    throw new TableError(
      "the file is a zip archive, but not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV.",
    );
  enforce(
    LIMIT,
    [...sizes].reduce((sum, [name, size]) => sum + (isNeeded(name) ? size : 0), 0),
  );
  const parts = unzipSync(zip, { filter: ({ name }) => isNeeded(name) });
  const sums = checksums(zip);
  if (!Object.values(parts).every((part) => sums.has(CRC32.buf(part))))
    throw new Error("a checksum is wrong");
  return parts;
}

/** The library fills the whole rectangle up to the last value, however far off that is. */
function checkExtent(xml: string): void {
  let [rows, columns] = [0, 0];
  for (const [, letters, row] of xml.matchAll(/[<:]c\s[^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!\/)>/g)) {
    const column = [...letters].reduce((sum, letter) => 26 * sum + parseInt(letter, 36) - 9, 0);
    [rows, columns] = [Math.max(rows, Number(row)), Math.max(columns, column)];
    if (rows * columns > MAX_CELLS)
      throw new TableError(
        `cell ${letters}${row} takes a sheet past the limit of ${MAX_CELLS.toLocaleString("en")} cells`,
      );
  }
}

/** The library would make a cell such as #DIV/0! an empty one, so those are marked as text. */
const errorsAsText = (xml: string): string =>
  xml.replace(/([<:]c\s[^<>]*?\bt=)["']e["']/g, '$1"str"');

export async function readSheets(content: Content): Promise<Sheet[]> {
  const zip = await hold(content, LIMIT);
  try {
    const parts = unzip(zip);
    for (const name of Object.keys(parts).filter((name) => name.includes("sheet"))) {
      const xml = strFromU8(parts[name]);
      checkExtent(xml);
      parts[name] = strToU8(errorsAsText(xml));
    }
    // Not compressed, which also keeps the library from starting workers.
    const sheets = await readWorkbook(zipSync(parts, { level: 0 }).buffer as ArrayBuffer);
    // A sheet that is a chart has no data.
    return sheets.map(({ sheet, data = [] }) => ({ name: sheet, rows: data }));
  } catch (error) {
    throw damaged("workbook", error);
  }
}
