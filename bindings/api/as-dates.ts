import { show } from "../core/errors.js";
import { isList } from "../data/table.js";
import type { Column } from "../data/types.js";
import { Direct } from "../data/view.js";

/** Epoch milliseconds as a column of dates, with no copy and no `Date` for each. */
export function asDates(milliseconds: ArrayLike<number | null>): Column {
  if (!isList(milliseconds))
    throw new TypeError(`asDates() needs an array of milliseconds, got ${show(milliseconds)}`);
  return new Direct(milliseconds, true) as unknown as Column;
}
