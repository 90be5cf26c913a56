import lz4 from "lz4js";
import { viewOf } from "./content.js";

const [HAS_SIZE, HAS_BLOCK_CHECKSUMS] = [0x08, 0x10];
const STORED = 2 ** 31;

/** lz4js looks for a block's checksum before the block, and so misreads the frames that Polars writes. */
export function decompressFrame(frame: Uint8Array, length: number): Uint8Array {
  const [view, flags, output] = [viewOf(frame), frame[4], new Uint8Array(length)];
  let [at, filled] = [flags & HAS_SIZE ? 15 : 7, 0];
  for (let word; (word = view.getUint32(at, true)) !== 0;) {
    const [start, size] = [at + 4, word % STORED];
    if (start + size > frame.length) throw new Error("a compressed block is too long");
    if (word >= STORED) output.set(frame.subarray(start, start + size), filled);
    filled =
      word >= STORED ? filled + size : lz4.decompressBlock(frame, output, start, size, filled);
    at = start + size + (flags & HAS_BLOCK_CHECKSUMS ? 4 : 0);
  }
  return output.subarray(0, filled);
}
