// The binaries are embedded in a form that gzip can shrink, since base 64 hides repeats.
//
// - Kernels repeat their instructions with other locals. So every byte that follows 0x20, 0x21 or 0x22
//   (local.get, set and tee) is in one stream, and the rest are in another.
// - A byte is written as its place in the stream's table: a "~" for every 86, then the remainder as a
//   character from "(" to "}".
// - A "%" is the name of the next export. Those are plain text, which gzip finds again in the calls.
// - The two builds are nearly the same, and share their text. Where they differ, it has `!simd#fma$`.

import { tables } from "./generated/binaries.js";

/** Which binary runs: 128-bit SIMD alone, or with relaxed fused multiply-adds. */
export type Build = "simd" | "fma";

/** @internal The core or an extension, in both builds. */
export interface Binary {
  /** Of its exports. It is known by the first. */
  readonly names: readonly string[];
  readonly streams: readonly string[];
}

/** @internal */
export function decode({ names, streams }: Binary, build: Build): Uint8Array<ArrayBuffer> {
  const [others, locals] = streams.map((merged, k) => ({
    table: atob(tables[k]),
    text: merged.replace(/!(.*?)#(.*?)\$/g, build === "simd" ? "$1" : "$2"),
    at: 0,
  }));
  const bytes: number[] = [];
  for (let stream = others, entry = 0, named = 0; stream.at < stream.text.length;) {
    const digit = stream.text.charCodeAt(stream.at++) - 40;
    entry += digit;
    if (digit === 86) continue;
    const byte = stream.table.charCodeAt(entry);
    if (digit < 0) bytes.push(names[named].length, ...new TextEncoder().encode(names[named++]));
    else bytes.push(byte);
    stream = byte >= 0x20 && byte <= 0x22 ? locals : others;
    entry = 0;
  }
  return new Uint8Array(bytes);
}
