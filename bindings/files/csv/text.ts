// From bytes to text.

import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-browser.js";
import type { Bytes } from "../table.js";

/** The longest byte-order mark. */
const MARK_BYTES = 3;

/**
 * The text, with every kind of line end made "\n". As in the Encoding Standard's "decode", a byte-order mark
 * overrides the encoding, and bytes that make no character become U+FFFD.
 */
export async function* decode(bytes: Bytes, encoding = "utf-8"): AsyncGenerator<string, void> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let afterReturn = false;
  const withNewlines = (text: string): string => {
    const whole = afterReturn && text.startsWith("\n") ? text.slice(1) : text;
    if (text !== "") afterReturn = text.endsWith("\r");
    return whole.includes("\r") ? whole.replace(/\r\n?/g, "\n") : whole;
  };
  for await (const chunk of withWholeMark(bytes)) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? encoding);
    yield withNewlines(decoder.decode(chunk, { stream: true }));
  }
  yield withNewlines(decoder?.decode() ?? "");
}

/** The same bytes, with no cut inside a byte-order mark. */
async function* withWholeMark(bytes: Bytes): AsyncGenerator<Uint8Array, void> {
  const start: number[] = [];
  for await (const chunk of bytes) {
    const missing = MARK_BYTES - start.length;
    start.push(...chunk.subarray(0, missing));
    if (start.length < MARK_BYTES) continue;
    if (missing > 0) yield Uint8Array.from(start);
    yield chunk.subarray(missing);
  }
  if (start.length < MARK_BYTES) yield Uint8Array.from(start);
}
