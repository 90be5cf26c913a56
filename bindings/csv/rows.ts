// From bytes to rows of cells, a block at a time.

import Papa from "papaparse";
import { type Remedy, TableError } from "./errors.js";

/** The most characters in one row. */
const MAX_ROW = 2 ** 20;

export const UNICODE_TEXT: Remedy = {
  options: { encoding: "utf-16le" },
  when: 'it is Excel\'s "Unicode text"',
};

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The text, with every kind of line end made "\n". */
export async function* decode(bytes: Bytes, encoding = "utf-8"): AsyncGenerator<string, void> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let afterReturn = false;
  const next = (chunk?: Uint8Array): string => {
    let text: string;
    try {
      text = decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new TableError(
        `the file is not text in ${decoder.encoding}. A workbook or an archive must be saved or unpacked as CSV first.`,
        [
          { options: { encoding: "windows-1252" }, when: "it is a CSV from an older Excel" },
          UNICODE_TEXT,
        ],
      );
    }
    const whole = afterReturn && text.startsWith("\n") ? text.slice(1) : text;
    if (text !== "") afterReturn = text.endsWith("\r");
    return whole.includes("\r") ? whole.replace(/\r\n?/g, "\n") : whole;
  };
  for await (const chunk of bytes) yield next(chunk);
  yield next();
}

export interface Parsed {
  readonly data: string[][];
  readonly errors: readonly { readonly row?: number; readonly code: string }[];
  readonly meta: { readonly cursor: number };
}

/** The rows of some text. Unless it is `final`, its last row may be cut short and is left unread. */
export function parse(text: string, delimiter: string, final: boolean): Parsed {
  return new Papa.Parser({ delimiter, newline: "\n" }).parse(text, 0, !final) as Parsed;
}

export function linesIn(rows: readonly (readonly string[])[]): number {
  return rows.reduce((lines, row) => lines + row.join("").split("\n").length, 0);
}

/** Some consecutive rows. */
export class Block {
  constructor(
    readonly rows: readonly (readonly string[])[],
    private readonly firstLine: number,
  ) {}

  /** The line of the file, counted from 1, on which a row starts. */
  lineOf(row: number): number {
    return this.firstLine + linesIn(this.rows.slice(0, row));
  }
}

/** @param line The line on which the text starts. */
export async function* blocks(
  texts: AsyncIterable<string>,
  delimiter: string,
  line: number,
): AsyncGenerator<Block, void> {
  let rest = "";
  const take = (text: string, final: boolean): Block => {
    const { data, errors, meta } = parse(text, delimiter, final);
    const block = new Block(data, line);
    const fault = errors.find(({ row = 0 }) => row < data.length);
    if (fault)
      throw new TableError(
        `line ${block.lineOf(fault.row ?? 0)}: a quoted field does not end at a closing quote. Write a quote within a field as "".`,
      );
    rest = text.slice(meta.cursor);
    // Only a quoted field can hold a line end.
    line += text.includes('"') ? text.slice(0, meta.cursor).split("\n").length - 1 : data.length;
    if (rest.length <= MAX_ROW) return block;
    throw new TableError(
      `line ${line}: this row runs past the limit of ${MAX_ROW.toLocaleString("en")} characters. Is a quote left open?`,
    );
  };
  for await (const text of texts) yield take(rest + text, false);
  if (rest !== "") yield take(rest, true);
}
