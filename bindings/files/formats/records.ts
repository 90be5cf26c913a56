// JSON records: an array of them, or one to a line.

import { quote, TableError } from "../errors.js";
import { findColumn, loosely } from "../names.js";
import type { ReadOptions } from "../table.js";
import { type Content, damaged, hold } from "./content.js";
import type { Batch, TypedFile } from "./typed.js";

const ARRAY_LIMIT = {
  what: "a JSON array",
  bytes: 128e6,
  advice: "Write one record to a line, as NDJSON, which may have any size.",
};
const MAX_LINE = 2 ** 20;
const MAX_KEYS = 100_000;
/** How many records are looked at to tell the columns of NDJSON. */
const SAMPLE = 1000;
const BATCH = 2 ** 12;

type Row = Record<string, unknown>;

/** Some consecutive values, of which `before` came earlier. */
interface Block {
  readonly values: readonly unknown[];
  readonly before: number;
}

/** Long integers, which `JSON.parse` would round, and what Python writes for numbers that are not finite. */
const SPECIAL = /:\s*(-?\d{16,}|NaN|-?Infinity)(?=\s*[,}])/;
const STRING_OR_SPECIAL = new RegExp(String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|${SPECIAL.source}`, "g");
const BIGINT = "\0bigint";

function respell(match: string, value: string | undefined): string {
  if (value === undefined) return match;
  if (value === "NaN") return ":null";
  if (value.endsWith("Infinity")) return `:${value.replace("Infinity", "1e999")}`;
  return value.length > 310 ? match : `:${JSON.stringify({ [BIGINT]: value })}`;
}

const parse = (text: string): unknown =>
  JSON.parse(SPECIAL.test(text) ? text.replace(STRING_OR_SPECIAL, respell) : text);

function cell(row: Row, key: string | undefined): unknown {
  const value = key !== undefined && Object.hasOwn(row, key) ? row[key] : null;
  const long = typeof value === "object" && (value as Row | null)?.[BIGINT];
  return typeof long === "string" ? BigInt(long) : value;
}

const isNested = (value: unknown): boolean => typeof value === "object";

const looksNumeric = (value: unknown): boolean =>
  !isNested(value) && /^[+-]?\.?\d[\d\s.,:/eTZ+-]*$/.test(String(value));

/** Whether most of a key's values pass a test. */
function mostly(test: (value: unknown) => boolean, rows: readonly Row[], key: string): boolean {
  const values = rows.map((row) => cell(row, key)).filter((value) => value !== null);
  return values.filter(test).length > values.length / 2;
}

/** A key may first occur in any record, so only the end of the file can show that a column is missing. */
class Records implements TypedFile {
  readonly names: readonly string[];
  readonly numeric: readonly string[];
  readonly nested: readonly string[];
  private readonly keys = new Set<string>();

  constructor(
    private readonly head: readonly Block[],
    private readonly rest: AsyncIterable<Block> | undefined,
    private readonly unit: "line" | "record",
  ) {
    const sample = head.flatMap((block) => this.rowsOf(block)).slice(0, SAMPLE);
    this.names = [...this.keys];
    const early = new Set(sample.flatMap(Object.keys));
    this.numeric = this.names.filter((key) => !early.has(key) || mostly(looksNumeric, sample, key));
    this.nested = [...early].filter((key) => mostly(isNested, sample, key));
  }

  typeOf(name: string): "any" {
    if (!this.rest) findColumn(this.names, name);
    return "any";
  }

  async *batches(names: readonly string[], { emptyRows }: ReadOptions): AsyncGenerator<Batch> {
    let [keys, known]: [(string | undefined)[], number] = [[], 0];
    for (const blocks of [this.head, this.rest ?? []]) {
      for await (const block of blocks) {
        const rows = this.rowsOf(block);
        if (known < this.keys.size) keys = names.map((name, k) => this.keyFor(name, keys[k]));
        known = this.keys.size;
        const kept = [...rows.keys()].filter((i) => emptyRows === "keep" || !isEmpty(rows[i]));
        if (kept.length === 0 || names.length === 0) continue;
        yield {
          columns: names.map((_, k) => kept.map((i) => cell(rows[i], keys[k]))),
          place: (i) => `${this.unit} ${block.before + kept[i] + 1}`,
        };
      }
    }
    for (const name of names) findColumn([...this.keys], name);
  }

  private keyFor(name: string, earlier: string | undefined): string | undefined {
    const alike = [...this.keys].filter((key) => loosely(key) === loosely(name));
    const key = alike.length > 0 ? alike[findColumn(alike, name)] : undefined;
    if (earlier === undefined || key === earlier) return key;
    throw new TableError(
      `some records have the key ${quote(earlier)}, and later ones ${quote(name)}`,
    );
  }

  private rowsOf({ values, before }: Block): Row[] {
    return values.map((value, i) => {
      const place = (): string => `${this.unit} ${before + i + 1}`;
      if (typeof value !== "object" || Array.isArray(value))
        throw new TableError(`${place()} is not an object such as {"x": 1, "y": 2}`);
      for (const key in value) this.keys.add(key);
      if (this.keys.size > MAX_KEYS)
        throw new TableError(
          `${place()} passes the limit of ${MAX_KEYS.toLocaleString("en")} keys`,
        );
      return (value ?? {}) as Row;
    });
  }
}

function isEmpty(row: Row): boolean {
  for (const key in row) if (row[key] !== null && row[key] !== "") return false;
  return true;
}

export async function openArray(content: Content): Promise<TypedFile> {
  const bytes = await hold(content, ARRAY_LIMIT);
  let values: unknown[];
  try {
    values = parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) as unknown[];
  } catch (error) {
    throw damaged("JSON", error);
  }
  if (values.length === 0) throw new TableError("the file has no records");
  const blocks = Array.from({ length: Math.ceil(values.length / BATCH) }, (_, k) => ({
    values: values.slice(k * BATCH, (k + 1) * BATCH),
    before: k * BATCH,
  }));
  return new Records(blocks, undefined, "record");
}

async function* lineBlocks(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Block, void> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let [before, rest] = [0, ""];
  const parseLine = (line: string, i: number): unknown => {
    // Trimming also takes the byte-order mark of a file that was joined on.
    const text = line.trim();
    try {
      return text === "" ? null : parse(text);
    } catch {
      throw new TableError(
        `line ${before + i + 1} is not a whole JSON record: ${quote(text)}. Records go one to a line, or all in one array.`,
      );
    }
  };
  const take = (chunk?: Uint8Array): Block => {
    try {
      rest += decoder.decode(chunk, { stream: chunk !== undefined });
    } catch (error) {
      throw damaged("JSON", error);
    }
    const lines = rest.split("\n");
    rest = chunk || rest === "" ? (lines.pop() ?? "") : "";
    const block = { values: lines.map(parseLine), before };
    before += lines.length;
    if (rest.length <= MAX_LINE) return block;
    throw new TableError(
      `line ${before + 1}: this record runs past the limit of ${MAX_LINE.toLocaleString("en")} characters`,
    );
  };
  for await (const chunk of chunks) yield take(chunk);
  yield take();
}

export async function openLines({ chunks }: Content): Promise<TypedFile> {
  const blocks = lineBlocks(chunks);
  const head: Block[] = [];
  // Long records make for many blocks, and a few of those will do.
  for (let records = 0; records < SAMPLE && (records === 0 || head.length < 256);) {
    const { done, value } = await blocks.next();
    if (done) return new Records(head, undefined, "line");
    head.push(value);
    records += value.values.length;
  }
  return new Records(head, blocks, "line");
}
