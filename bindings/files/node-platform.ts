import { existsSync } from "node:fs";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { createGunzip } from "node:zlib";
import { openTable } from "./csv/open.js";
import { threads } from "./csv/threads.js";
import { startTeam } from "./node-team.js";
import { openPath, sizeOfPath } from "./paths.js";
import type { Platform } from "./platform.js";

/** From this module's place in either build. A file shares the package's libraries, where a text would repeat them. */
const PARQUET_WORKER = "../../../esm/files/gramfit-parquet-worker.js";

export const platform: Platform = {
  openPath,
  sizeOfPath,
  async *gunzip(chunks) {
    // An error reaches us through the last stream.
    yield* pipeline(Readable.from(chunks), createGunzip({ chunkSize: 2 ** 16 }), () => {});
  },
  openText: (chunks, options) => openTable(chunks, { ...options, threads }),
  decoders(workerData) {
    // A bundler may have moved this module, or left it no address.
    const url = import.meta.url as string | undefined;
    const program = url?.startsWith("file:") && join(fileURLToPath(url), PARQUET_WORKER);
    if (!program || !existsSync(program)) return undefined;
    // V8 would otherwise let garbage grow with the machine's memory.
    return startTeam(program, { workerData, resourceLimits: { maxYoungGenerationSizeMb: 4 } });
  },
};
