// From text to rows of cells, a block at a time.

import { type Remedy, TableError } from "../errors.js";
import { linesIn, parse, type Syntax } from "./split.js";

/** The most characters in one row. */
const MAX_ROW = 2 ** 20;

/** So many characters make few enough cells for them all to die young. */
const PIECE = 2 ** 16;

export const NO_QUOTES: Remedy = {
  options: { quotes: "none" },
  when: "quotes in this file are ordinary characters",
};

export type Row = readonly string[];

/** The same text, cut at line ends. Only the last piece, or one of an overlong row, ends elsewhere. */
export async function* pieces(texts: AsyncIterable<string>): AsyncGenerator<string, void> {
  let rest = "";
  for await (const text of texts) {
    for (let start = 0; start < text.length; start += PIECE) {
      const part = text.slice(start, start + PIECE);
      const end = part.lastIndexOf("\n") + 1;
      if (end > 0 || rest.length > MAX_ROW) {
        yield rest + part.slice(0, end);
        rest = "";
      }
      rest += part.slice(end);
    }
  }
  if (rest !== "") yield rest;
}

/** The whole rows at the start of some text. */
export class Block {
  readonly rows: readonly Row[];
  /** How many line ends the rows take. */
  readonly lines: number;
  /** The start of a row that goes on in the next piece. */
  readonly rest: string;

  /** @param final Whether the text is what follows the last complete row of the file. */
  constructor(
    marked: string,
    syntax: Syntax,
    private readonly firstLine: number,
    readonly final = false,
  ) {
    // Files that were joined each bring a byte-order mark.
    const text = marked.includes("\ufeff") ? marked.replace(/^\ufeff/gm, "") : marked;
    const { data, errors, meta } = parse(text, syntax, final);
    this.rows = data;
    this.rest = text.slice(meta.cursor);
    // Only a quoted field can hold a line end.
    this.lines = text.includes('"') ? lineEnds(text, meta.cursor) : data.length;

    const fault = errors.find(({ row = 0 }) => row < data.length);
    if (fault)
      throw new TableError(
        `line ${this.lineOf(fault.row ?? 0)}: a quoted field does not end at a closing quote. Write a quote within a field as "".`,
        [NO_QUOTES],
      );
    if (this.rest.length <= MAX_ROW) return;
    const open = this.rest.includes("\n");
    throw new TableError(
      `line ${firstLine + this.lines}: this row runs past the limit of ${MAX_ROW.toLocaleString("en")} characters.${open ? " Is a quote left open?" : ""}`,
      open ? [NO_QUOTES] : [],
    );
  }

  /** The line of the file, counted from 1, on which a row starts. */
  lineOf(row: number): number {
    return this.firstLine + linesIn(this.rows.slice(0, row));
  }
}

function lineEnds(text: string, end: number): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
