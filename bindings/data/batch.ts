import { show } from "../core/errors.js";
import { Beside } from "./beside.js";
import { Inverses } from "./covariances.js";
import { readTable } from "./forms.js";
import { readBlocks } from "./squares.js";
import { checkRows, type Shape, type Table } from "./table.js";

/** Some observations, with equally many rows in every table. */
export interface Batch {
  readonly x: Table;
  /** Absent when only the design matters, as in prediction. */
  readonly y: Table | null;
  readonly weights: Table | null;
  /** The q² entries of each row's weight, and then their low parts if it is in double-double. */
  readonly blocks: Table | null;
  /** Numbers that no term reads, but that must stay with their rows, such as folds or clusters. */
  readonly extras?: Table | null;
  /** The one column of the data from which a formula has made x. Only its range is taken. */
  readonly abscissa?: Table | null;
  /** Whether it is a copy of rows that have all been found to count. */
  readonly screened?: boolean;
}

export interface Weighting {
  readonly weights?: unknown;
  readonly weightBlocks?: unknown;
  readonly covariances?: unknown;
  /** This comes from a formula, and never from a caller. */
  readonly abscissa?: unknown;
}

export const WEIGHT_OPTIONS = ["weights", "weightBlocks", "covariances"];

const ONE_COLUMN: Shape = { cols: 1, names: null };

export function makeBatch(x: Table, y: Table | null, weighting: Weighting = {}): Batch {
  const sameRows = (table: Table): Table => checkRows(table, x);
  const { weights, weightBlocks, covariances } = weighting;
  if (weightBlocks !== undefined && covariances !== undefined)
    throw new TypeError("give either weightBlocks or covariances, which are their inverses");
  const blocks = (name: string, given: unknown): Table | null =>
    given === undefined || y === null ? null : sameRows(readBlocks(name, given, x.rows, y.cols));
  const inverted = (table: Table | null): Table | null => table && new Inverses(table);
  if (weights !== undefined && Object(weights) !== weights) {
    throw new TypeError(
      `weights must be an array with a number for each row, got ${show(weights)}`,
    );
  }
  return {
    x,
    y: y && sameRows(y),
    weights: weights === undefined ? null : sameRows(readTable("weights", weights, ONE_COLUMN)),
    blocks: blocks("weightBlocks", weightBlocks) ?? inverted(blocks("covariances", covariances)),
    abscissa: weighting.abscissa as Table | undefined,
  };
}

/** Whether reading x or y has met a bigint beyond 2⁵³. */
export function isRounded({ x, y }: Batch): boolean {
  return x.rounded || y?.rounded === true;
}

export function checkNotEmpty(batch: Batch): Batch {
  const { x, y } = batch;
  if (x.rows === 0) throw new RangeError(`${x.name} must have at least 1 row, got none`);
  if (y?.cols === 0) throw new RangeError("y must have at least 1 column, got none");
  return batch;
}

/** The rows with any offset of a family as the last of their extras. */
export function withOffset(batch: Batch, offset: Table | undefined): Batch {
  if (!offset) return batch;
  const columns = [batch.extras, offset].flatMap((table) =>
    Array.from({ length: table?.cols ?? 0 }, (_, col) => ({
      table: table as Table,
      col,
      name: "",
    })),
  );
  return { ...batch, extras: new Beside(offset, columns) };
}
