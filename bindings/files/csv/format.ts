import Papa from "papaparse";

/** What a spreadsheet would take for a formula. A signed number is none. */
const FORMULA = /^(?![+-]\.?\d[\d.,]*(?:e[+-]?\d+)?$)[=+\-@\t\r]/i;

/** A line for each row. Text that a spreadsheet would take for a formula gets a `'` in front. */
export function formatCsv(rows: readonly (readonly string[])[], delimiter = ","): string {
  return rows.length > 0
    ? `${Papa.unparse(rows as string[][], { delimiter, escapeFormulae: FORMULA, newline: "\n" })}\n`
    : "";
}
