import type { OpenFile } from "./source.js";
import type { Table, TableOptions } from "./table.js";
import type { Team } from "./team.js";

/** What Node and browsers each do in their own way. */
export interface Platform {
  openPath(path: string): Promise<OpenFile>;
  /** Undefined for a pipe. */
  sizeOfPath(path: string): Promise<number | undefined>;
  gunzip(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void>;
  openText(chunks: AsyncIterable<Uint8Array>, options: TableOptions): Promise<Table>;
  /** Starts threads that decode the columns of a Parquet file with this schema, where it can. */
  decoders?<Job, Result>(schema: object): Team<Job, Result> | undefined;
}
