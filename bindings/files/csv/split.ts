// From text to fields.

import Papa from "papaparse";

/** How a file's fields are set apart. */
export interface Syntax {
  readonly delimiter: string;
  readonly quotes: boolean;
}

export interface Parsed {
  readonly data: string[][];
  readonly errors: readonly { readonly row?: number; readonly code: string }[];
  readonly meta: { readonly cursor: number };
}

/** The rows of some text. Unless it is `final`, its last row may be cut short and is left unread. */
export function parse(text: string, { delimiter }: Syntax, final: boolean): Parsed {
  return new Papa.Parser({ delimiter, newline: "\n" }).parse(text, 0, !final) as Parsed;
}

export function linesIn(rows: readonly (readonly string[])[]): number {
  return rows.reduce((lines, row) => lines + row.join("").split("\n").length, 0);
}
