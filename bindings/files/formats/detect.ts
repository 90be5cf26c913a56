// Knows a format by its first bytes.

import { TableError } from "../errors.js";

export type Format = "gzip" | "parquet" | "arrowFile" | "arrowStream" | "zip" | "array" | "lines";

/** How many bytes `detect` needs. */
export const HEAD = 256;

/* eslint-disable no-control-regex -- signatures are binary */
const SIGNATURES: Record<Format, RegExp> = {
  gzip: /^\x1f\x8b/,
  // A CSV file may well start with a column named PAR1.
  parquet: /^PAR1[\0-\x08\x0e-\x1f]/,
  arrowFile: /^ARROW1\0\0/,
  arrowStream: /^\xff{4}/,
  zip: /^PK(\x03\x04|\x05\x06)/,
  array: /^(\xef\xbb\xbf)?\s*\[\s*(\{\s*["}]|\[\s*[-\d"]|\]\s*$)/,
  lines: /^(\xef\xbb\xbf)?\s*\{\s*("[^"]*("\s*:|$)|\}\s*(\{|$))/,
};

const REFUSED: readonly [RegExp, string][] = [
  [
    /^\xd0\xcf\x11\xe0/,
    "the file is an old .xls workbook, or one with a password. Save it as plain .xlsx or as CSV.",
  ],
  [
    /^(\x28\xb5\x2f\xfd|\xfd7zXZ\0|BZh\d1AY&SY|7z\xbc\xaf)/,
    "the file is compressed, but not with gzip. Unpack it first.",
  ],
];
/* eslint-enable no-control-regex */

/** Undefined for what may be delimited text. */
export function detect(head: Uint8Array): Format | undefined {
  const text = String.fromCharCode(...head);
  for (const [signature, reason] of REFUSED) if (signature.test(text)) throw new TableError(reason);
  return (Object.keys(SIGNATURES) as Format[]).find((format) => SIGNATURES[format].test(text));
}
