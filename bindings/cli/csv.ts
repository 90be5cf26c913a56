import Papa from "papaparse";

/** What a spreadsheet would take for a formula. A signed number is none. */
const FORMULA = /^(?![+-]\.?\d[\d.,]*(?:e[+-]?\d+)?$)[=+\-@\t\r]/i;

export function csv(rows: readonly (readonly string[])[]): string {
  return rows.length > 0
    ? `${Papa.unparse(rows as string[][], { escapeFormulae: FORMULA, newline: "\n" })}\n`
    : "";
}

/** In the fewest digits that give it back. */
export const numberCell = (value: number): string => (Number.isNaN(value) ? "NA" : String(value));
