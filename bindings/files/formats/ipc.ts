// Cuts Arrow IPC into its messages, so that they can be decoded one at a time.

import type { Seekable } from "../source.js";
import { ByteReader, concat, type Content, enforce, type Limit, viewOf } from "./content.js";

export const BATCH_LIMIT: Limit = {
  what: "a batch of Arrow rows",
  bytes: 1000e6,
  advice: "Write the file in smaller batches, unless it is damaged.",
};

const [SCHEMA, DICTIONARY] = [1, 2];
const CONTINUATION = -1;
const MAGIC = "ARROW1";

/** A table of FlatBuffers. Its fields are numbered from 0, and one that is absent is zero. */
class FlatTable {
  readonly start: number;

  constructor(
    private readonly view: DataView,
    pointer = 0,
  ) {
    this.start = this.follow(pointer);
  }

  byte(field: number): number {
    const at = this.find(field);
    return at && this.view.getUint8(at);
  }

  long(field: number): number {
    const at = this.find(field);
    return at && Number(this.view.getBigUint64(at, true));
  }

  table(field: number): FlatTable {
    return new FlatTable(this.view, this.find(field));
  }

  /** The start and end in the file of each message in a vector of blocks. */
  blocks(field: number): [number, number][] {
    const { view } = this;
    if (this.find(field) === 0) return [];
    const vector = this.follow(this.find(field));
    return Array.from({ length: view.getUint32(vector, true) }, (_, k) => {
      const at = vector + 4 + 24 * k;
      const [start, body] = [at, at + 16].map((at) => Number(view.getBigUint64(at, true)));
      return [start, start + view.getUint32(at + 8, true) + body];
    });
  }

  private follow(pointer: number): number {
    return pointer + this.view.getUint32(pointer, true);
  }

  private find(field: number): number {
    const { view, start } = this;
    const vtable = start - view.getInt32(start, true);
    const entry = 4 + 2 * field;
    const offset = entry < view.getUint16(vtable, true) ? view.getUint16(vtable + entry, true) : 0;
    return offset && start + offset;
  }
}

/** The messages of a stream, each with its prefix and its body. */
export async function* streamMessages({
  chunks,
}: Pick<Content, "chunks">): AsyncGenerator<Uint8Array, void> {
  const reader = new ByteReader(chunks);
  const take = async (length: number, taken: Uint8Array): Promise<Uint8Array> => {
    enforce(BATCH_LIMIT, length);
    const bytes = await reader.take(length, taken);
    if (bytes.length < taken.length + length) throw new Error("it ends within a message");
    return bytes;
  };
  for (let prefix; (prefix = await reader.take(8)).length > 0;) {
    if (prefix.length < 8 || viewOf(prefix).getInt32(0, true) !== CONTINUATION)
      throw new Error("a message does not start as it should");
    const length = viewOf(prefix).getUint32(4, true);
    // This marks the end, but another stream may have been joined on.
    if (length === 0) continue;
    const head = await take(length, prefix);
    yield await take(new FlatTable(viewOf(head.subarray(prefix.length))).long(3), head);
  }
}

/** Not every writer starts a file with a schema message. This one points into the footer, which has the schema. */
function schemaMessage(footer: Uint8Array): Uint8Array {
  const root = new FlatTable(viewOf(footer));
  const message = concat([new Uint8Array(40), footer]);
  const prefix = [CONTINUATION, 32 + footer.length];
  // The pointer to the table; its vtable of 10 bytes; the table, with a version, a type and a header.
  const vtable = [10 | (12 << 16), 4 | (6 << 16), 8];
  const table = [12, root.byte(0) | (SCHEMA << 16), 8 + root.table(1).start];
  [...prefix, 16, ...vtable, ...table].forEach((word, k) =>
    viewOf(message).setInt32(4 * k, word, true),
  );
  return message;
}

/** The messages of a file, in the order that a stream would have. */
export async function* fileMessages(
  { size, read }: Seekable,
  report: Content["report"],
): AsyncGenerator<Uint8Array, void> {
  const end = Math.max(size - 4 - MAGIC.length, 0);
  const tail = await read(end, size);
  if (String.fromCharCode(...tail.subarray(4)) !== MAGIC) throw new Error("it has no footer");
  const footer = await read(Math.max(end - viewOf(tail).getUint32(0, true), 0), end);
  yield schemaMessage(footer);
  const root = new FlatTable(viewOf(footer));
  for (const [start, end] of [...root.blocks(2), ...root.blocks(3)]) {
    enforce(BATCH_LIMIT, end - start);
    const bytes = await read(start, end);
    yield bytes.byteOffset % 8 === 0 ? bytes : bytes.slice();
    await report(end / size);
  }
}

/** Each batch of rows, after the messages that it depends on. A schema comes alone too. */
export async function* selfContained(
  messages: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array[], void> {
  let schema: Uint8Array[] = [];
  const dictionaries = new Map<number, Uint8Array[]>();
  for await (const bytes of messages) {
    const prefix = viewOf(bytes).getInt32(0, true) === CONTINUATION ? 8 : 4;
    const message = new FlatTable(viewOf(bytes.subarray(prefix)));
    if (message.byte(1) === SCHEMA) {
      dictionaries.clear();
      yield (schema = [bytes]);
    } else if (message.byte(1) === DICTIONARY) {
      const [id, isDelta] = [message.table(2).long(0), message.table(2).byte(2)];
      dictionaries.set(id, [...((isDelta && dictionaries.get(id)) || []), bytes]);
    } else yield [...schema, ...[...dictionaries.values()].flat(), bytes];
  }
}
