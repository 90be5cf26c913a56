// From text to fields.

import Papa from "papaparse";

/** How a file's fields are set apart. */
export interface Syntax {
  /** A space stands for any run of spaces and tabs, as between aligned columns. */
  readonly delimiter: string;
  readonly quotes: boolean;
}

export interface Parsed {
  readonly data: string[][];
  readonly errors: readonly { readonly row?: number; readonly code: string }[];
  readonly meta: { readonly cursor: number };
}

/** The rows of some text. Unless it is `final`, its last row may be cut short and is left unread. */
export function parse(text: string, { delimiter, quotes }: Syntax, final: boolean): Parsed {
  if (delimiter === " ") return parseAligned(text, quotes, final);
  // Papa's fast mode is the one that knows no quotes.
  const parser = new Papa.Parser({ delimiter, newline: "\n", fastMode: !quotes });
  return parser.parse(text, 0, !final) as Parsed;
}

/** R writes a quote within a field as \", and others as "". */
const QUOTED = /"([^"\\]*(?:(?:""|\\[^])[^"\\]*)*)"(?!")/y;

const endsField = (code: number): boolean => code === 32 || code === 9 || code === 10;

/** Papa has no delimiter of varying length. The rows and faults here take the form of its own. */
function parseAligned(text: string, quotes: boolean, final: boolean): Parsed {
  const data: string[][] = [];
  const errors: { row: number; code: string }[] = [];
  let row: string[] = [];
  let cursor = 0;
  const endRow = (end: number): void => {
    data.push(row.length > 0 ? row : [""]);
    row = [];
    cursor = end;
  };
  for (let at = 0; at < text.length;) {
    const start = at;
    const code = text.charCodeAt(at++);
    if (code === 10) endRow(at);
    if (endsField(code)) continue;
    let quoted: string | undefined;
    if (quotes && code === 34) {
      QUOTED.lastIndex = start;
      quoted = QUOTED.exec(text)?.[1];
      at = quoted === undefined ? text.length : QUOTED.lastIndex;
      if (quoted === undefined) errors.push({ row: data.length, code: "MissingQuotes" });
      else if (at < text.length && !endsField(text.charCodeAt(at)))
        errors.push({ row: data.length, code: "InvalidQuotes" });
    }
    while (at < text.length && !endsField(text.charCodeAt(at))) at++;
    row.push(quoted?.replace(/["\\]"/g, '"') ?? text.slice(start, at));
  }
  if (final && text !== "") endRow(text.length);
  return { data, errors, meta: { cursor } };
}

export function linesIn(rows: readonly (readonly string[])[]): number {
  return rows.reduce((lines, row) => lines + row.join("").split("\n").length, 0);
}
