// Decodes a column of a Parquet row group a page at a time, so that a large group is never held unpacked.

import type { ColumnMetaData, DecodedArray, SchemaTree } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert, DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { compressors } from "hyparquet-compressors";
import { damaged, viewOf } from "./content.js";
import type { Piece } from "./schema.js";
import { milliseconds } from "./values.js";

/** For INT96, the timestamp of older writers. */
const parsers = { ...DEFAULT_PARSERS, timestampFromNanoseconds: milliseconds(3) };

/** The values of a page of plain doubles without nulls. Decoding its null marks would take a quarter of the time. */
function doublesOf(page: Uint8Array, count: number): Float64Array {
  const marks = 4 + viewOf(page).getUint32(0, true);
  if (page.length - marks < 8 * count) throw new Error("a page is too short");
  // Doubles must be aligned. Moving them within a page that was just unpacked spares an allocation.
  const unpacked = page.length === page.buffer.byteLength;
  return new Float64Array(
    (unpacked ? page.copyWithin(0, marks) : page.slice(marks)).buffer,
    0,
    count,
  );
}

/** One column of a row group, as the file holds it. */
export interface StoredColumn {
  readonly bytes: Uint8Array;
  readonly chunk: ColumnMetaData;
  /** Among the children of the schema's root. */
  readonly position: number;
  readonly rows: number;
}

export function* pages(
  root: SchemaTree,
  { bytes, chunk, position, rows }: StoredColumn,
): Generator<Piece, void> {
  const { type, codec, statistics, path_in_schema: pathInSchema } = chunk;
  const schemaPath = [root, root.children[position]];
  const { element } = schemaPath[1];
  // Without `utf8: false`, the bytes of a decimal would be taken for text.
  const decoder = {
    type,
    codec,
    element,
    pathInSchema,
    schemaPath,
    parsers,
    compressors,
    utf8: false,
  };
  const fullDoubles =
    type === "DOUBLE" && element.repetition_type === "OPTIONAL" && statistics?.null_count === 0n;
  const reader = { view: viewOf(bytes), offset: 0 };
  let dictionary: DecodedArray | undefined;
  try {
    while (rows > 0) {
      const header = parquetHeader(reader);
      const end = reader.offset + header.compressed_page_size;
      if (!(end >= reader.offset && end <= bytes.length)) throw new Error("a page is out of place");
      let values: DecodedArray;
      if (fullDoubles && header.data_page_header?.encoding === "PLAIN") {
        const stored = bytes.subarray(reader.offset, end);
        const page = decompressPage(stored, header.uncompressed_page_size, codec, compressors);
        values = doublesOf(page, header.data_page_header.num_values);
        reader.offset = end;
      } else values = readPage(reader, header, decoder, dictionary, 0).data ?? [];

      if (header.type === "DICTIONARY_PAGE") dictionary = convert(values, decoder);
      else if ((rows -= values.length) < 0) throw new Error("a column has too many values");
      else yield values;
    }
  } catch (error) {
    throw damaged("Parquet file", error);
  }
}
