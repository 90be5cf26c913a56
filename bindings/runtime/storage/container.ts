// The bytes of a stored accumulator: a JSON header, some doubles and a checksum. See docs/formats.md.

import CRC32 from "crc-32";
import { count, show } from "../../core/errors.js";
import { JsonReader, toStorable } from "../../core/json.js";
import { checkVersion } from "./design.js";

const SUBJECT = "stored accumulator";
const MAGIC = [0x47, 0x52, 0x4d, 0x46]; // GRMF
const VERSION = 2;
const PREAMBLE = 16;
const CHECKSUM = 4;

export interface Container {
  readonly version: number;
  readonly header: JsonReader;
  readonly numbers: Float64Array;
}

export function pack(header: object, numbers: Float64Array): Uint8Array {
  const text = new TextEncoder().encode(JSON.stringify(toStorable(header)));
  const start = PREAMBLE + text.length;
  const end = start + 8 * numbers.length;
  const bytes = new Uint8Array(end + CHECKSUM);
  const view = new DataView(bytes.buffer);
  bytes.set(MAGIC);
  [VERSION, text.length, numbers.length].forEach((word, k) =>
    view.setUint32(4 + 4 * k, word, true),
  );
  bytes.set(text, PREAMBLE);
  numbers.forEach((value, k) => view.setFloat64(start + 8 * k, value, true));
  view.setInt32(end, CRC32.buf(bytes.subarray(0, end)), true);
  return bytes;
}

export function unpack(given: unknown): Container {
  const bytes = asBytes(given);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length === 0 || MAGIC.some((byte, k) => k < bytes.length && bytes[k] !== byte)) {
    throw new RangeError(`these bytes are not a ${SUBJECT}: they do not begin with "GRMF"`);
  }
  if (bytes.length < PREAMBLE) throw wrongLength(bytes, `at least ${PREAMBLE}`);
  const version = checkVersion(SUBJECT, view.getUint32(4, true), VERSION);
  const start = PREAMBLE + view.getUint32(8, true);
  const end = start + 8 * view.getUint32(12, true);
  if (bytes.length !== end + CHECKSUM) throw wrongLength(bytes, String(end + CHECKSUM));
  if (view.getInt32(end, true) !== CRC32.buf(bytes.subarray(0, end))) {
    throw new RangeError(`the ${SUBJECT} is damaged: its checksum does not match`);
  }
  const header: unknown = JSON.parse(new TextDecoder().decode(bytes.slice(PREAMBLE, start)));
  const numbers = new Float64Array((end - start) / 8);
  for (let k = 0; k < numbers.length; k++) numbers[k] = view.getFloat64(start + 8 * k, true);
  return { version, header: new JsonReader(SUBJECT, header), numbers };
}

function asBytes(given: unknown): Uint8Array {
  if (ArrayBuffer.isView(given))
    return new Uint8Array(given.buffer, given.byteOffset, given.byteLength);
  if (Object.prototype.toString.call(given) === "[object ArrayBuffer]")
    return new Uint8Array(given as ArrayBuffer);
  throw new TypeError(`bytes must be a Uint8Array from serialize(), got ${show(given)}`);
}

function wrongLength(bytes: Uint8Array, expected: string): RangeError {
  return new RangeError(
    `the ${SUBJECT} is truncated or damaged: it has ${count(bytes.length, "byte")} and should have ${expected}`,
  );
}
