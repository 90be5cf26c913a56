// From bytes to text.

import { type Remedy, TableError } from "../errors.js";
import type { Bytes } from "../table.js";

export const UNICODE_TEXT: Remedy = {
  options: { encoding: "utf-16le" },
  when: 'it is Excel\'s "Unicode text"',
};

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
