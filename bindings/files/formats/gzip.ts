// Browsers' DecompressionStream refuses a second member, which `cat a.gz b.gz` and bgzip write.

import { Inflate } from "pako";

/** Deflate expands at most a thousandfold, so this bounds what one step holds. */
const STEP = 2 ** 14;

export async function* gunzip(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  const output: Uint8Array[] = [];
  let member: Inflate | undefined;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += STEP) {
      member ??= Object.assign(new Inflate(), {
        onData: (bytes: Uint8Array) => output.push(bytes),
        // Members that end within a step follow on by themselves.
        onEnd(status: number) {
          if (status !== 0) throw new Error("invalid compressed data");
          member = undefined;
        },
      });
      member.push(chunk.subarray(at, at + STEP));
      yield* output.splice(0);
    }
  }
  if (member) throw new Error("unexpected end of file");
}
