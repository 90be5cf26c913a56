// How a design changes as a stream goes on.

import { type BandShape, bandSize } from "../../core/band.js";
import { fitsState, MAX_TERMS } from "../../core/limits.js";
import { Design } from "../../design/design.js";
import type { Storage } from "../../design/sparsity.js";

/** The same design, knowing that these columns hold dates too. It is the given one if that is no news. */
export function withDates(design: Design, names: readonly string[]): Design {
  const known = design.layout.dates ?? [];
  const dates = [...new Set([...known, ...names])];
  return dates.length > known.length
    ? new Design(design.specification, { ...design.layout, dates })
    : design;
}

/** Whether a design is sure to keep within the limits if each open list of levels gets longer by this ratio. */
export function canGrow(design: Design, ratio: number): boolean {
  const { pattern } = design.shape;
  const growth = ratio ** design.inputs.filter(({ open }) => open).length;
  if (!pattern || design.specification.penalised || growth * design.unknowns > MAX_TERMS)
    return false;
  return fitsState(2 * growth ** 2 * bandSize(design.shape as BandShape));
}

/** The same design with its storage settled, as far as its terms and coupling allow a choice. */
export function storedAs(design: Design, storage: Storage): Design {
  const settled = design.sources.some(({ open }) => open) ? design.layout.storage : design.storage;
  if (storage === settled) return design;
  return new Design(design.specification, { ...design.layout, storage });
}
