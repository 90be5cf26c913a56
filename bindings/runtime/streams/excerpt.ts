// Some rows of a batch, copied out as plain columns of numbers.

import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import { Columns } from "../../data/columns.js";
import type { Table } from "../../data/table.js";
import { joined } from "../../passes/pass.js";
import { rowsIn, type Span } from "../../passes/tiles/reader.js";

const TABLES = ["x", "y", "weights", "extras", "abscissa"] as const;

type Tables<T> = Record<(typeof TABLES)[number], T | null>;

/** A piece from each batch. Only some of them may have weights. */
export type Excerpt = readonly Piece[];

interface Piece extends Tables<readonly Float64Array[]> {
  readonly rows: number;
}

function eachTable<T>(make: (name: keyof Tables<T>) => T | null): Tables<T> {
  return Object.fromEntries(TABLES.map((name) => [name, make(name)])) as Tables<T>;
}

/** @param batch One that the design has selected, without blocks. */
export function excerptOf(batch: Batch, spans: readonly Span[]): Piece {
  const rows = rowsIn(spans);
  const copy = (table: Table): Float64Array[] =>
    scoped(() => {
      // A copy may write a few entries past its end.
      const panel = Panel.allocate(table.cols, rows + 8);
      let at = 0;
      for (const [start, end] of spans) {
        table.copy(start, end - start, panel.below(at));
        at += end - start;
      }
      return tabulate(table.cols, (k) => panel.view(k, rows).slice());
    });
  return { rows, ...eachTable((name) => (batch[name] ? copy(batch[name]) : null)) };
}

export function batchOfExcerpt(pieces: Excerpt): Batch {
  const rows = pieces.reduce((sum, own) => sum + own.rows, 0);
  const tables = eachTable((name) => {
    const cols = pieces.find((own) => own[name])?.[name]?.length;
    if (cols === undefined) return null;
    const column = (k: number): Float64Array =>
      joined(pieces.map((own) => own[name]?.[k] ?? new Float64Array(own.rows).fill(1)));
    return new Columns(name, tabulate(cols, column), null, rows);
  });
  return { ...tables, x: tables.x as Table, blocks: null };
}
