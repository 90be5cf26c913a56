// Reads a piece of text out of turn, on the guess that it starts a row and teaches the readers nothing.

import { ColumnReaders, type Snapshot } from "../cells/columns.js";
import { TableError } from "../errors.js";
import type { Cells } from "../table.js";
import { Block, type Row } from "./rows.js";
import { type Plan, Sieve } from "./sieve.js";

export interface Job {
  readonly piece: string;
  readonly snapshot: Snapshot;
}

/** A factor's cells, as positions among its distinct texts. Only the reader in charge knows the levels. */
interface Coded {
  readonly codes: Int32Array;
  readonly texts: readonly string[];
}

export interface Draft extends Pick<Block, "lines" | "rest"> {
  readonly snapshot: Snapshot;
  readonly columns: readonly (Cells[number] | Coded)[];
}

/** The function gives null for a piece in which anything is unusual. */
export function drafter(plan: Plan): (job: Job) => Draft | null {
  const { requests, dialect, header } = plan;
  const sieve = new Sieve(plan);
  const uncoded = <T>(items: readonly T[]): T[] =>
    items.filter((_, k) => requests[k].kind !== "level");

  function draft({ piece, snapshot }: Job): Draft | null {
    const block = new Block(piece, header.syntax, 1);
    const runs = sieve.sift(block);
    if (runs.length !== 1 || runs[0].worded) return null;
    const context = { ...header, ...header.syntax };
    const readers = new ColumnReaders(uncoded(requests), dialect, context, uncoded(snapshot));
    const [[, cells] = []] = readers.take(runs[0]);
    if (!cells || JSON.stringify(readers.snapshot) !== JSON.stringify(uncoded(snapshot)))
      return null;
    let next = 0;
    const columns = requests.map(({ kind, position }) =>
      kind === "level" ? encode(runs[0].rows, position) : cells[next++],
    );
    return { snapshot, columns, lines: block.lines, rest: block.rest };
  }

  return (job) => {
    try {
      return draft(job);
    } catch (error) {
      if (error instanceof TableError) return null;
      throw error;
    }
  };
}

function encode(rows: readonly Row[], position: number): Coded {
  const known = new Map<string, number>();
  const codes = new Int32Array(rows.length);
  for (let i = 0; i < rows.length; i++) {
    const text = rows[i][position] ?? "";
    let code = known.get(text);
    if (code === undefined) known.set(text, (code = known.size));
    codes[i] = code;
  }
  return { codes, texts: [...known.keys()] };
}
