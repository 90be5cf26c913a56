// Makes files of each format.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { strToU8, zipSync } from "fflate";
import { scratchFolder } from "./package.js";

export const folder = scratchFolder();

let written = 0;

/** The path of a file with the result of a query. Its name does not tell its format. */
export async function copyTo(query, options) {
  const path = join(folder, `query-${written++}`);
  const database = await DuckDBInstance.create();
  const connection = await database.connect();
  await connection.run(`COPY (${query}) TO '${path}' (${options})`);
  connection.closeSync();
  database.closeSync();
  return path;
}

export const parquet = async (query) => readFileSync(await copyTo(query, "FORMAT parquet"));

function cell(value, address) {
  if (value === null) return "";
  if (typeof value === "number") return `<c r="${address}"><v>${value}</v></c>`;
  if (value instanceof Date) return `<c r="${address}" s="1"><v>${value / 864e5 + 25569}</v></c>`;
  if (value.error) return `<c r="${address}" t="e"><v>${value.error}</v></c>`;
  return `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
}

/** An .xlsx file with these rows under each sheet's name. `{ error }` is a cell such as #N/A. */
export function workbook(sheets) {
  const each = (write) => Object.keys(sheets).map(write).join("");
  const row = (cells, i) =>
    `<row r="${i + 1}">${cells.map((value, k) => cell(value, String.fromCharCode(65 + k) + (i + 1))).join("")}</row>`;
  const type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const parts = {
    "xl/workbook.xml": `<workbook xmlns:r="${type}"><sheets>${each((name, k) => `<sheet name="${name}" sheetId="${k + 1}" r:id="rId${k}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${each((_, k) => `<Relationship Id="rId${k}" Type="${type}/worksheet" Target="worksheets/sheet${k}.xml"/>`)}</Relationships>`,
    "xl/styles.xml": `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
  };
  Object.values(sheets).forEach((rows, k) => {
    parts[`xl/worksheets/sheet${k}.xml`] =
      `<worksheet><sheetData>${rows.map(row).join("")}</sheetData></worksheet>`;
  });
  return zipSync(
    Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])),
    { level: 0 },
  );
}
