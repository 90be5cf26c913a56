import {
  CompressionType,
  type DataType,
  Precision,
  setCompressionCodec,
  type Table as ArrowTable,
  tableFromIPC,
  Type,
} from "@uwdata/flechette";
import { decompressZstd } from "hyparquet-compressors";
import { quote, TableError } from "../errors.js";
import { type Content, damaged, enforce, seek } from "./content.js";
import { BATCH_LIMIT, fileMessages, selfContained, streamMessages } from "./ipc.js";
import { decompressFrame } from "./lz4.js";
import { type Field, fileOf, type Piece } from "./schema.js";
import { NESTED, type TypedFile } from "./typed.js";
import { decimal, milliseconds } from "./values.js";

function meaningOf(type: DataType): Omit<Field, "name"> {
  switch (type.typeId) {
    case Type.Dictionary:
      return meaningOf(type.dictionary);
    case Type.RunEndEncoded:
      return meaningOf(type.children[1].type);
    case Type.Int:
    case Type.Null:
      return { type: "number" };
    case Type.Float:
      return { type: type.precision === Precision.DOUBLE ? "number" : "single" };
    case Type.Decimal:
      return { type: "number", decode: decimal(type.scale) };
    case Type.Time:
    case Type.Duration:
      return { type: "number", decode: milliseconds(type.unit) };
    case Type.Timestamp:
      return { type: "date", decode: milliseconds(type.unit) };
    case Type.Date:
      return { type: "date" };
    case Type.Bool:
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
      return { type: "any" };
    default:
      return {};
  }
}

/** A value of a field's kind. */
export function exampleOf({ name, type }: { name: string; type: DataType }): unknown {
  if (type.typeId === Type.Dictionary) return exampleOf({ name, type: type.dictionary });
  const kind = meaningOf(type).type;
  if (!kind) throw new TableError(`column ${quote(name)} ${NESTED}`);
  return type.typeId === Type.Bool
    ? false
    : { number: 0, single: 0, date: new Date(0), any: "" }[kind];
}

function decodeBatch(messages: Uint8Array[]): ArrowTable {
  let unpacked = 0;
  const codecs = [
    [CompressionType.LZ4_FRAME, decompressFrame],
    [
      CompressionType.ZSTD,
      (bytes: Uint8Array, length: number) => decompressZstd(bytes, new Uint8Array(length)),
    ],
  ] as const;
  for (const [id, decompress] of codecs) {
    const decode = (bytes: Uint8Array, length = 0): Uint8Array => {
      enforce(BATCH_LIMIT, (unpacked += length));
      const result = decompress(bytes, length);
      if (result.length !== length) throw new Error("a buffer unpacks to the wrong length");
      return result.byteOffset % 8 === 0 ? result : result.slice();
    };
    setCompressionCodec(id, { decode, encode: (bytes) => bytes });
  }
  // flechette would refuse large integers, and round decimals twice.
  return tableFromIPC(messages, { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true });
}

const describe = ({ schema }: ArrowTable): string =>
  JSON.stringify(schema.fields.map(({ name, type }) => [name, type]));

async function openMessages(messages: AsyncIterable<Uint8Array>): Promise<TypedFile> {
  const fail = (error: unknown): never => {
    throw damaged("Arrow file", error);
  };
  const batches = selfContained(messages);
  const first = await batches
    .next()
    .then(({ value }) => decodeBatch(value ?? []))
    .catch(fail);
  const fields = first.schema.fields.map(({ name, type }) => ({ name, ...meaningOf(type) }));
  return fileOf(fields, async function* (positions) {
    try {
      for await (const batch of batches) {
        const table = decodeBatch(batch);
        if (batch.length === 1 && describe(table) !== describe(first))
          throw new TableError("the file joins Arrow streams whose columns differ");
        // Copies, because a view would keep the other columns alive.
        yield positions.map((k) => [table.getChildAt(k).toArray().slice() as Piece]);
      }
    } catch (error) {
      fail(error);
    }
  });
}

/** Each batch of a stream, with its values as they are typed. */
export async function* arrowTables(chunks: Content["chunks"]): AsyncGenerator<ArrowTable, void> {
  try {
    for await (const batch of selfContained(streamMessages({ chunks }))) yield decodeBatch(batch);
  } catch (error) {
    throw damaged("Arrow stream", error);
  }
}

export const openArrowStream = (content: Content): Promise<TypedFile> =>
  openMessages(streamMessages(content));

export const openArrowFile = async (content: Content): Promise<TypedFile> =>
  openMessages(fileMessages(await seek(content, "an Arrow file"), content.report));
