// The levels of `categorical()` when the caller has not listed them.

import { checkTerms } from "../core/limits.js";
import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { asLevel, compareLevels, Tolerant } from "../data/selection.js";
import type { Level } from "../data/types.js";
import { Design } from "../design/design.js";
import { Reader } from "./tiles/reader.js";

/** The model with some more levels for each of its sources. It is the same model if none is new. */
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

/** The model with all the levels that occur in those rows of a batch that count. */
export function discoverLevels(design: Design, batch: Batch): Design {
  if (!design.sources.some(({ open }) => open)) return design;
  const x = new Tolerant(batch.x, design.sources);
  const found = design.sources.map(() => new Set<Level>());
  scoped(() => {
    const reader = new Reader(design, { ...batch, x });
    reader.each((rows) =>
      design.sources.forEach(({ open }, k) => {
        for (let i = 0; open && i < rows; i++) {
          const level = asLevel(x.cell(reader.tile.position(i), k));
          if (level !== undefined) found[k].add(level);
        }
        checkTerms(found[k].size, ` or more, one for each level from ${x.label(0, k)} on`);
      }),
    );
  });
  return withLevels(design, found);
}
