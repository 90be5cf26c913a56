import {
  parquetMetadataAsync,
  parquetSchema,
  type SchemaElement,
  type SchemaTree,
} from "hyparquet";
import type { Platform } from "../platform.js";
import type { Table } from "../table.js";
import { type Content, damaged, seek } from "./content.js";
import { RowGroups } from "./row-groups.js";
import { type Field, fileOf } from "./schema.js";
import type { TypedFile } from "./typed.js";
import { decimal, milliseconds } from "./values.js";

const DAY = 86_400_000;
const POWERS: Record<string, number> = { MILLIS: 1, MICROS: 2, NANOS: 3 };

/** A big-endian integer in two's complement. */
function toBigint(bytes: Uint8Array): bigint {
  const unsigned = bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return BigInt.asIntN(8 * bytes.length, unsigned);
}

/** Older writers give only a converted type, such as TIMESTAMP_MILLIS, and newer ones a logical type. */
function meaningOf(element: SchemaElement): Omit<Field, "name"> {
  const { type, logical_type: logical, converted_type: converted = "" } = element;
  const [kind, unit] = logical
    ? [logical.type, "unit" in logical ? logical.unit : ""]
    : converted.split("_");
  if (kind === "DECIMAL") {
    const scaled = decimal((logical?.type === "DECIMAL" ? logical.scale : element.scale) ?? 0);
    const packed = type?.endsWith("BYTE_ARRAY");
    return { type: "number", decode: packed ? (bytes) => scaled(toBigint(bytes)) : scaled };
  }
  if (kind === "DATE") return { type: "date", decode: (days: number) => days * DAY };
  if (kind === "TIMESTAMP") return { type: "date", decode: milliseconds(POWERS[unit]) };
  if (kind === "TIME") return { type: "number", decode: milliseconds(POWERS[unit]) };
  if (type === "INT96") return { type: "date" };
  if (type === "FLOAT" || kind === "FLOAT16") return { type: "single" };
  if (type === "INT32" || type === "INT64" || type === "DOUBLE") return { type: "number" };
  // Older writers do not mark their strings.
  if (type === "BYTE_ARRAY" && kind === "") element.converted_type = "UTF8";
  return type === "FIXED_LEN_BYTE_ARRAY" && kind !== "UUID" ? {} : { type: "any" };
}

function fieldOf({ element, children }: SchemaTree): Field {
  const { name } = element;
  if (children.length > 0 || element.repetition_type === "REPEATED") return { name };
  const meaning = meaningOf(element);
  // hyparquet would round long decimals twice and cut times to the millisecond, so it gives these as stored.
  if (meaning.decode) element.converted_type = element.logical_type = undefined;
  return { name, ...meaning };
}

export async function openParquet(
  content: Content,
  platform: Platform,
): Promise<TypedFile & Pick<Table, "close">> {
  const file = await seek(content, "Parquet");
  const { size, read } = file;
  const slice = async (start: number, end = size): Promise<ArrayBuffer> =>
    (await read(start, end)).slice().buffer;
  const fail = (error: unknown): never => {
    throw damaged("Parquet file", error);
  };
  const [metadata, root] = await parquetMetadataAsync({ byteLength: size, slice })
    .then((metadata) => [metadata, parquetSchema(metadata)] as const)
    .catch(fail);
  const fields = root.children.map(fieldOf);

  const groups = metadata.row_groups.filter(({ num_rows }) => num_rows > 0);
  const readers = new Set<RowGroups>();

  const typed = fileOf(fields, async function* (positions) {
    const reader = new RowGroups(file, root, positions);
    readers.add(reader);
    try {
      const fetched = reader.read(groups, platform);
      for (let k = 1, next; !(next = await fetched.next().catch(fail)).done; k++) {
        yield next.value;
        await content.report(k / groups.length);
      }
    } finally {
      readers.delete(reader);
      await reader.close();
    }
  });
  return {
    ...typed,
    close: async () => void (await Promise.all([...readers].map((reader) => reader.close()))),
  };
}
