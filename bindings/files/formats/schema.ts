// What Parquet and Arrow have in common: a schema, and columns that come in pieces.

import { quote, TableError } from "../errors.js";
import { findColumn } from "../names.js";
import { NESTED, rowsAfter, type TypedFile, type ValueType } from "./typed.js";
import { type Decode, decodeAll } from "./values.js";

export interface Field {
  readonly name: string;
  /** Undefined if it cannot be read. */
  readonly type?: ValueType;
  readonly decode?: Decode;
}

/** Some rows of one column. */
export type Piece = ArrayLike<unknown> & {
  slice(start: number, end: number): ArrayLike<unknown>;
  subarray?(start: number, end: number): ArrayLike<unknown>;
};

/** Few enough that a batch is still in the cache when it is fitted. */
const BATCH = 2 ** 14;

/** @param groups Gives consecutive rows of some fields, as the pieces of each. */
export function fileOf(
  fields: readonly Field[],
  groups: (positions: readonly number[]) => AsyncIterable<Iterable<Piece>[]>,
): TypedFile {
  const names = fields.map(({ name }) => name);
  return {
    names,
    numeric: fields.flatMap(({ name, type }) => (type && type !== "any" ? name : [])),
    nested: fields.flatMap(({ name, type }) => (type ? [] : name)),
    typeOf(name) {
      const { type } = fields[findColumn(names, name)];
      if (!type) throw new TableError(`column ${quote(name)} ${NESTED}`);
      return type;
    },
    async *batches(wanted) {
      if (wanted.length === 0) return;
      const positions = wanted.map((name) => findColumn(names, name));
      let rows = 0;
      for await (const group of groups(positions)) {
        for (const stored of align(group)) {
          const columns = stored.map((piece, k) => decodeAll(piece, fields[positions[k]].decode));
          yield { columns, place: rowsAfter(rows) };
          rows += stored[0].length;
        }
      }
    },
  };
}

/** Cuts all columns wherever one has a break. */
function* align(group: readonly Iterable<Piece>[]): Generator<ArrayLike<unknown>[], void> {
  const cursors = group.map((pieces) => ({
    pieces: pieces[Symbol.iterator](),
    piece: [] as Piece,
    at: 0,
  }));
  for (;;) {
    for (const cursor of cursors) {
      while (cursor.at === cursor.piece.length) {
        const next = cursor.pieces.next();
        if (next.done) return;
        [cursor.piece, cursor.at] = [next.value, 0];
      }
    }
    const rows = Math.min(BATCH, ...cursors.map(({ piece, at }) => piece.length - at));
    yield cursors.map((cursor) => {
      const { piece, at } = cursor;
      cursor.at += rows;
      return piece.subarray?.(at, at + rows) ?? piece.slice(at, at + rows);
    });
  }
}
