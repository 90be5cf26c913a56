import { checkMarkers } from "../dialect.js";
import { TableError } from "../errors.js";
import type { Bytes, TableOptions } from "../table.js";
import { findHeader } from "./header.js";
import { isComment } from "./looks.js";
import { TextTable } from "./table.js";
import { decode } from "./text.js";

/** The header is looked for in so many lines, or in fewer if they pass so many characters. */
const HEAD_LINES = 150;
const MAX_HEAD = 2 ** 20;

/** Of the comments that open a file, so many of the last are kept, since one may be the header. */
const KEPT_COMMENTS = 20;

/** Opens a CSV or TSV file, and reads as far as its header. The source is closed if this fails. */
export async function openTable(bytes: Bytes, options: TableOptions = {}): Promise<TextTable> {
  const texts = decode(bytes, options.encoding);
  const close = async (): Promise<void> => void (await texts.return());
  try {
    const reader = new LineReader(texts);
    const head = await readHead(reader, options);
    // Only now, because a source that has not been started cannot be closed.
    checkMarkers(options);
    const above = reader.count - head.length;
    const header = findHeader(head, reader.done, options, above);
    const body = reader.rest(head.slice(header.lines).join(""));
    return new TextTable(header, body, above + header.lines + 1, options, close);
  } catch (error) {
    await close();
    throw error;
  }
}

/** The first lines, after those that are skipped and all but the last of the opening comments. */
async function readHead(reader: LineReader, { skip, header }: TableOptions): Promise<string[]> {
  while (!reader.done && reader.count < (skip ?? 0)) await reader.next();
  const comments: string[] = [];
  const lines: string[] = [];
  const searching = skip === undefined || header === "none";
  for (let size = 0; !reader.done && lines.length < HEAD_LINES && size < MAX_HEAD;) {
    const line = await reader.next();
    // With no header, an opening blank line may be a row.
    const spacer = line.trim() === "" && (header !== "none" || comments.length > 0);
    if (searching && lines.length === 0 && (isComment(line) || spacer)) {
      if (comments.push(line) > KEPT_COMMENTS) comments.shift();
    } else {
      lines.push(line);
      size += line.length;
    }
  }
  const head = [...comments, ...lines];
  refuseBinary(head.join(""));
  return head;
}

/** Text has next to no control characters, but a ninth of random bytes are such. */
function refuseBinary(text: string): void {
  const start = text.slice(0, 4096);
  const controls = start.match(/(?!\s)\p{Cc}/gu)?.length ?? 0;
  if (controls > 2 + start.length / 20) {
    throw new TableError("the file is not CSV or TSV text", [
      { options: { encoding: "utf-16le" }, when: "it is UTF-16 with no byte-order mark" },
    ]);
  }
}

/** Takes lines off the start of a text. */
class LineReader {
  count = 0;
  done = false;
  private unread = "";

  constructor(private readonly texts: AsyncGenerator<string, void>) {}

  /** The next line, with its line end if it has one. */
  async next(): Promise<string> {
    this.count++;
    for (let line = ""; ;) {
      const end = this.unread.indexOf("\n") + 1;
      line += end > 0 ? this.unread.slice(0, end) : this.unread;
      if (line.length > MAX_HEAD + Math.sign(end)) {
        refuseBinary(line);
        throw new TableError(
          `line ${this.count}: this row runs past the limit of ${MAX_HEAD.toLocaleString("en")} characters`,
        );
      }
      this.unread = end > 0 ? this.unread.slice(end) : await this.pull();
      if (end > 0 || this.done) return line;
    }
  }

  /** Some text that is put back, then all that has not been taken. */
  async *rest(putBack: string): AsyncGenerator<string> {
    yield putBack + this.unread;
    yield* this.texts;
  }

  private async pull(): Promise<string> {
    const { done = false, value } = await this.texts.next();
    this.done = done;
    return value ?? "";
  }
}
