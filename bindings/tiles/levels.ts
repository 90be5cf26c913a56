// The levels of `categorical()` when the caller has not listed them.

import type { Batch } from "../data/batch.js";
import { asLevel, compareLevels, Tolerant } from "../data/selection.js";
import type { Level } from "../data/types.js";
import { checkTerms } from "../limits.js";
import { Model } from "../model/model.js";
import { scoped } from "../wasm/workspace.js";
import { Reader } from "./reader.js";

/** The model with some more levels for each of its sources. It is the same model if none is new. */
export function withLevels(model: Model, more: readonly Iterable<Level>[]): Model {
  let grown = false;
  const levels = [...(model.layout.levels ?? [])];
  model.sources.forEach(({ column, open, levels: known = [] }, k) => {
    const all = new Set([...known, ...(more[k] ?? [])]);
    if (!open || all.size === known.length) return;
    levels[column] = [...all].sort(compareLevels);
    grown = true;
  });
  return grown ? new Model(model.specification, { ...model.layout, levels }) : model;
}

/** The model with all the levels that occur in those rows of a batch that count. */
export function discoverLevels(model: Model, batch: Batch): Model {
  if (!model.sources.some(({ open }) => open)) return model;
  const x = new Tolerant(batch.x, model.sources);
  const found = model.sources.map(() => new Set<Level>());
  scoped(() => {
    const reader = new Reader(model, { ...batch, x });
    reader.each((rows) =>
      model.sources.forEach(({ open }, k) => {
        for (let i = 0; open && i < rows; i++) {
          const level = asLevel(x.cell(reader.tile.position(i), k));
          if (level !== undefined) found[k].add(level);
        }
        checkTerms(found[k].size, ` or more, one for each level from ${x.label(0, k)} on`);
      }),
    );
  });
  return withLevels(model, found);
}
