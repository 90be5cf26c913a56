// From text to rows of cells, a block at a time.

import { TableError } from "../errors.js";
import { linesIn, parse, type Syntax } from "./split.js";

/** The most characters in one row. */
const MAX_ROW = 2 ** 20;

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
  syntax: Syntax,
  line: number,
): AsyncGenerator<Block, void> {
  let rest = "";
  const take = (text: string, final: boolean): Block => {
    const { data, errors, meta } = parse(text, syntax, final);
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
