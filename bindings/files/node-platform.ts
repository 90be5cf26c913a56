import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { openTable } from "./csv/open.js";
import { threads } from "./csv/threads.js";
import { openPath, sizeOfPath } from "./paths.js";
import type { Platform } from "./platform.js";

export const platform: Platform = {
  openPath,
  sizeOfPath,
  async *gunzip(chunks) {
    // An error reaches us through the last stream.
    yield* pipeline(Readable.from(chunks), createGunzip({ chunkSize: 2 ** 16 }), () => {});
  },
  openText: (chunks, options) => openTable(chunks, { ...options, threads }),
};
