import { TableError } from "../errors.js";
import type { Bytes, TableOptions } from "../table.js";
import { findHeader } from "./header.js";
import { TextTable } from "./table.js";
import { decode, UNICODE_TEXT } from "./text.js";

/** The header is looked for in so many characters, or in more if its rows are long. */
const HEAD = 2 ** 15;
const HEAD_LINES = 150;
const MAX_HEAD = 2 ** 20;

/** Opens a CSV or TSV file, and reads as far as its header. */
export async function openTable(bytes: Bytes, options: TableOptions = {}): Promise<TextTable> {
  if (options.na !== undefined && !Array.isArray(options.na))
    throw new TypeError("na must be an array of strings");
  const texts = decode(bytes, options.encoding);
  let [head, skipped, done] = ["", 0, false];
  while (!done && head.length < MAX_HEAD && (head.length < HEAD || !head.includes("\n"))) {
    const next = await texts.next();
    done = next.done === true;
    head += next.value ?? "";
    for (; skipped < (options.skip ?? 0) && head.includes("\n"); skipped++)
      head = head.slice(head.indexOf("\n") + 1);
  }
  if (head.length >= MAX_HEAD && !head.slice(0, MAX_HEAD).includes("\n")) {
    throw new TableError(
      `line ${skipped + 1}: this row runs past the limit of ${MAX_HEAD.toLocaleString("en")} characters`,
    );
  }
  if (head.slice(0, 200).replace(/[^\p{Cc}]|[\t\n]/gu, "").length > 12) {
    throw new TableError("the file is not CSV or TSV text", [UNICODE_TEXT]);
  }

  const lines = head.split("\n");
  const whole = done && lines.length <= HEAD_LINES;
  const header = findHeader(
    lines.slice(0, HEAD_LINES).join("\n"),
    whole,
    options.expect ?? [],
    options.delimiter,
    options.skip,
  );
  async function* body(): AsyncGenerator<string> {
    yield lines.slice(header.lines).join("\n");
    yield* texts;
  }
  return new TextTable(
    header,
    body(),
    skipped + header.lines + 1,
    options,
    async () => void (await texts.return()),
  );
}
