import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type RowGroup,
  type SchemaElement,
  type SchemaTree,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { type Content, damaged, seek } from "./content.js";
import { type Field, fileOf, type Piece } from "./schema.js";
import type { TypedFile } from "./typed.js";
import { decimal, milliseconds } from "./values.js";

const DAY = 86_400_000;
const POWERS: Record<string, number> = { MILLIS: 1, MICROS: 2, NANOS: 3 };

/** For INT96, the timestamp of older writers. */
const parsers = { timestampFromNanoseconds: milliseconds(POWERS.NANOS) };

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

async function readGroup(
  file: AsyncBuffer,
  metadata: FileMetaData,
  group: RowGroup,
  names: readonly string[],
): Promise<Piece[][]> {
  const pieces = new Map(names.map((name) => [name, [] as Piece[]]));
  await parquetRead({
    file,
    // Shown all the groups, it would plan over all of them for each.
    metadata: { ...metadata, row_groups: [group], num_rows: group.num_rows },
    columns: [...pieces.keys()],
    compressors,
    // Or the bytes of a decimal would be taken for text.
    utf8: false,
    parsers,
    onChunk: ({ columnName, columnData }) => pieces.get(columnName)?.push(columnData),
  });
  return names.map((name) => {
    const column = pieces.get(name) ?? [];
    if (column.reduce((rows, { length }) => rows + length, 0) !== Number(group.num_rows))
      throw new Error("a column does not have as many values as there are rows");
    return column;
  });
}

export async function openParquet(content: Content): Promise<TypedFile> {
  const { size, read } = await seek(content, "Parquet");
  const file: AsyncBuffer = {
    byteLength: size,
    async slice(start, end = size) {
      const bytes = await read(start, end);
      const whole = bytes.length === bytes.buffer.byteLength;
      return (whole ? bytes : bytes.slice()).buffer as ArrayBuffer;
    },
  };
  const fail = (error: unknown): never => {
    throw damaged("Parquet file", error);
  };
  const [metadata, fields] = await parquetMetadataAsync(file)
    .then((metadata) => [metadata, parquetSchema(metadata).children.map(fieldOf)] as const)
    .catch(fail);

  return fileOf(fields, async function* (positions) {
    const names = positions.map((k) => fields[k].name);
    const groups = metadata.row_groups.filter(({ num_rows }) => num_rows > 0);
    for (const [k, group] of groups.entries()) {
      yield await readGroup(file, metadata, group, names).catch(fail);
      await content.report((k + 1) / groups.length);
    }
  });
}
