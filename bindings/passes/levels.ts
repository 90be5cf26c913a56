// The levels of `categorical()` when the caller has not listed them.

import { checkEffects, checkTerms } from "../core/limits.js";
import { TILE_ROWS } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { Codebook } from "../data/codebook.js";
import { asLevel, mergeLevels, positionsIn } from "../data/levels.js";
import { codesOf, Selection, type SourceColumn } from "../data/selection.js";
import type { Table } from "../data/table.js";
import type { Level } from "../data/types.js";
import { Design } from "../design/design.js";
import { Reader } from "./tiles/reader.js";

/** How many rows are read between two looks at whether to go on. */
const STRETCH = 8 * TILE_ROWS;

/** A selection that takes every value of an open column for its first level, so that only missing ones drop a row. */
class Tolerant extends Selection {
  protected override unknown(value: unknown, col: number): number {
    return this.sources[col].open && asLevel(value) !== undefined ? 0 : Infinity;
  }

  override expectation(col: number): string {
    return this.sources[col].open
      ? "a string, a finite number or a boolean"
      : super.expectation(col);
  }
}

/** Tells the levels that are not in a list. */
export function absentFrom(known: readonly Level[]): (level: Level) => boolean {
  if (known.length === 0) return () => true;
  const positionOf = positionsIn(known);
  return (level) => {
    const position = positionOf(level);
    return position < 0 || known[position] !== level;
  };
}

/** In sorted order. A basis may have put its own reference before them. */
export const seenIn = ({ layout }: Design, column: number): readonly Level[] =>
  layout.levels?.[column] ?? [];

/**
 * The design with some more levels for each of its sources. It is the same design if nothing is new.
 *
 * @param references For each, the levels that were the reference for any rows that come with those.
 */
export function withLevels(
  design: Design,
  more: readonly (readonly Level[])[],
  references: readonly (readonly Level[])[] = [],
): Design {
  let changed = false;
  const levels = [...(design.layout.levels ?? [])];
  const formerReferences = [...(design.layout.formerReferences ?? [])];
  design.sources.forEach(({ column, open }, k) => {
    if (!open) return;
    const known = seenIn(design, column);
    const added = (more[k] ?? []).filter(absentFrom(known));
    const all = added.length > 0 ? mergeLevels(known, added) : known;
    const former = new Set([...referencesOf(design, k), ...(references[k] ?? [])]);
    former.delete(all[0]);
    if (all === known && former.size === (formerReferences[column]?.length ?? 0)) return;
    [levels[column], formerReferences[column], changed] = [all, [...former], true];
  });
  const layout = { ...design.layout, levels, formerReferences };
  return changed ? new Design(design.specification, layout) : design;
}

/** The levels that have been the reference of a source, with the present one. */
export function referencesOf(design: Design, source: number): Level[] {
  const { column } = design.sources[source];
  return [
    ...(design.layout.formerReferences?.[column] ?? []),
    ...seenIn(design, column).slice(0, 1),
  ];
}

function checkCount(levels: number, x: Table, { column, absorbed }: SourceColumn): void {
  const from = `level from ${x.label(0, column)} on`;
  if (absorbed) checkEffects(levels, from);
  else checkTerms(levels, ` or more, one for each ${from}`);
}

/**
 * For each source, the levels in its column that it lacks, whether or not their rows count. Null if
 * a cell may be at fault, or there may be too many: only a reading of whole rows can name the first fault.
 */
function candidatesIn(design: Design, x: Table): Level[][] | null {
  const { sources, specification } = design;
  const candidates = sources.map((): Level[] => []);
  for (const [k, source] of sources.entries()) {
    if (!source.open) continue;
    const coded = codesOf(x, source);
    const { values } = coded;
    try {
      for (let start = 0; start < x.rows; start += STRETCH) {
        coded.read(start, Math.min(STRETCH, x.rows - start));
        checkCount(values.length - 1, x, source);
      }
    } catch {
      return null;
    }
    const isNew = absentFrom(seenIn(design, source.column));
    for (let code = 1; code < values.length; code++) {
      const level = asLevel(values[code]);
      if (level === undefined) {
        if (specification.missing !== "omit" || !Number.isNaN(values[code])) return null;
      } else if (isNew(level)) candidates[k].push(level);
    }
  }
  return candidates;
}

/** For each source, the levels that it lacks among the rows that count. It stops once it has `most` in all. */
function countedIn(design: Design, batch: Batch, most: number): Level[][] {
  const { sources } = design;
  const { x } = batch;
  const found = sources.map((): Level[] => []);
  const seen = sources.map(() => new Codebook(x.rows));
  scoped(() => {
    const reader = new Reader(design, { ...batch, x: new Tolerant(x, sources) });
    const { tile } = reader;
    const visit = (rows: number): void =>
      sources.forEach((source, k) => {
        if (!source.open) return;
        const isNew = absentFrom(seenIn(design, source.column));
        const { codes, values } = codesOf(x, source);
        for (let i = 0, own = seen[k]; i < rows; i++) {
          const code = codes[tile.position(i)];
          if (own.get(code) !== 0) continue;
          own.set(code, 1);
          const level = asLevel(values[code]);
          if (level === undefined || !isNew(level)) continue;
          found[k].push(level);
          most--;
        }
        checkCount(found[k].length, x, source);
      });
    for (let start = 0; start < x.rows && most > 0; start += STRETCH)
      reader.each(visit, { spans: [[start, Math.min(start + STRETCH, x.rows)]] });
  });
  return found;
}

/** The design with all the levels that occur in those rows of a batch that count. */
export function discoverLevels(design: Design, batch: Batch): Design {
  if (!design.sources.some(({ open }) => open)) return design;
  const candidates = candidatesIn(design, batch.x);
  // A row that cannot be left out either counts, or is refused by the first pass.
  const allCount = !batch.weights && !batch.blocks && design.specification.missing !== "omit";
  if (candidates && allCount) return withLevels(design, candidates);
  const most = candidates?.reduce((sum, { length }) => sum + length, 0) ?? Infinity;
  return most === 0 ? design : withLevels(design, countedIn(design, batch, most));
}
