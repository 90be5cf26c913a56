// What a fit does with a table's batches when some of its columns are factors.

import { quote, TableError } from "./errors.js";
import type { Cells, ColumnRequest } from "./table.js";

/** A batch is large enough with so many rows for each level, or so many cells. */
const ROWS_PER_LEVEL = 16;
const MAX_CELLS = 2 ** 21;

/** A factor with more levels than this, and than this share of its cells, is taken for a mistake. */
const FEW_LEVELS = 1000;
const MAX_SHARE = 0.9;

interface FactorCounts {
  readonly name: string;
  readonly column: number;
  /** Whether it is a factor only if it holds words. */
  readonly isOpen: boolean;
  readonly levels: Set<unknown>;
  /** How many of its cells are not missing. */
  rows: number;
}

/** Joins batches while they are small for their levels, since each costs the fit some work for every level. */
export async function* gather(
  batches: AsyncIterable<Cells>,
  requests: readonly ColumnRequest[],
): AsyncGenerator<Cells> {
  const factors = requests.flatMap(({ name, kind }, column): FactorCounts[] =>
    kind === "level" || kind === "auto"
      ? [{ name, column, isOpen: kind === "auto", levels: new Set(), rows: 0 }]
      : [],
  );
  const waiting: Cells[] = [];
  let rows = 0;
  for await (const cells of batches) {
    for (const factor of factors) tally(factor, cells[factor.column]);
    waiting.push(cells);
    rows += cells[0].length;
    const levels = factors.reduce((sum, { levels }) => sum + levels.size, 0);
    if (rows < ROWS_PER_LEVEL * levels && rows * cells.length < MAX_CELLS) continue;
    yield join(waiting.splice(0));
    rows = 0;
  }
  factors.forEach(refuseIds);
  if (waiting.length > 0) yield join(waiting);
}

function tally(factor: FactorCounts, cells: Cells[number]): void {
  if (!Array.isArray(cells)) return;
  for (const level of cells) {
    if (level === null || (factor.isOpen && typeof level !== "string")) continue;
    factor.levels.add(level);
    factor.rows++;
  }
}

/** Only the end of the table can tell: a panel that is sorted by date starts like a column of ids. */
function refuseIds({ name, levels, rows }: FactorCounts): void {
  if (levels.size <= Math.max(FEW_LEVELS, MAX_SHARE * rows)) return;
  throw new TableError(
    `column ${quote(name)} has ${levels.size.toLocaleString("en")} levels in ${rows.toLocaleString("en")} rows. ` +
      "A factor with a level for nearly every row leaves nothing to estimate. Is it an id, a measurement or free text?",
  );
}

/** Some batches as one. */
export function join(batches: readonly Cells[]): Cells {
  if (batches.length === 1) return batches[0];
  const rows = batches.reduce((sum, [{ length }]) => sum + length, 0);
  return batches[0].map((_, k) => {
    const parts = batches.map((cells) => cells[k]);
    const column = parts.some(Array.isArray) ? new Array(rows) : new Float64Array(rows);
    let row = 0;
    for (const part of parts) {
      if (Array.isArray(column)) for (let i = 0; i < part.length; i++) column[row + i] = part[i];
      else column.set(part as Float64Array, row);
      row += part.length;
    }
    return column;
  });
}
