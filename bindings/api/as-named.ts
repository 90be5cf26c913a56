import { show } from "../core/errors.js";
import { Columns } from "../data/columns.js";
import { isList, type List } from "../data/table.js";
import type { Column } from "../data/types.js";
import { ColumnView } from "../data/view.js";

class Named extends Columns {
  override get plain(): boolean {
    return true;
  }
}

/** An array as y under a name. Unlike `{ name: values }`, it leaves each statistic a number. */
export function asNamed(name: string, values: Column): Column {
  if (!(isList(values) || values instanceof ColumnView))
    throw new TypeError(`asNamed() needs a name and an array, got ${show(values)}`);
  return new Named("y", [values as List], [name]) as unknown as Column;
}
