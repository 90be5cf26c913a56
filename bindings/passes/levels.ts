// The levels of `categorical()` when the caller has not listed them.

import { checkTerms } from "../core/limits.js";
import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { asLevel, compareLevels } from "../data/levels.js";
import { Selection } from "../data/selection.js";
import type { Level } from "../data/types.js";
import { Design } from "../design/design.js";
import { Reader } from "./tiles/reader.js";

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

/** The design with some more levels for each of its sources. It is the same design if none is new. */
export function withLevels(design: Design, more: readonly Iterable<Level>[]): Design {
  let grown = false;
  const levels = [...(design.layout.levels ?? [])];
  design.sources.forEach(({ column, open, levels: known = [] }, k) => {
    const all = new Set([...known, ...(more[k] ?? [])]);
    if (!open || all.size === known.length) return;
    levels[column] = [...all].sort(compareLevels);
    grown = true;
  });
  return grown ? new Design(design.specification, { ...design.layout, levels }) : design;
}

/** The design with all the levels that occur in those rows of a batch that count. */
export function discoverLevels(design: Design, batch: Batch): Design {
  if (!design.sources.some(({ open }) => open)) return design;
  const x = new Tolerant(batch.x, design.sources);
  const found = design.sources.map(() => new Set<Level>());
  const seen = design.sources.map((): boolean[] => []);
  scoped(() => {
    const reader = new Reader(design, { ...batch, x });
    const { tile } = reader;
    reader.each((rows) =>
      design.sources.forEach(({ column, open }, k) => {
        if (!open) return;
        const { codes, values } = batch.x.coded(column);
        for (let i = 0, own = seen[k]; i < rows; i++) {
          const code = codes[tile.position(i)];
          if (own[code]) continue;
          own[code] = true;
          const level = asLevel(values[code]);
          if (level !== undefined) found[k].add(level);
        }
        checkTerms(found[k].size, ` or more, one for each level from ${x.label(0, k)} on`);
      }),
    );
  });
  return withLevels(design, found);
}
