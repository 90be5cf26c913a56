// Row generation: solve for a few rows, look among all for those that contradict the solution, add them, and repeat.

import { NumericalError } from "../../core/errors.js";
import { select } from "../../core/select.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import {
  fieldOf,
  ID,
  joinLists,
  lengthOf,
  retain,
  retainLowest,
  type RowList,
} from "../../linalg/row-list.js";
import type { Task } from "../../passes/pass.js";
import type { Reading } from "../../passes/tiles/reader.js";
import { sample } from "../linear/sampling.js";
import { tooDependent } from "./basis.js";
import type { Vertex } from "./simplex.js";

/** The rows of a fit. */
export interface Subject {
  readonly preconditioner: Preconditioner;
  readonly rows: number;
  /** The dependent working columns, whose coefficients stay zero. */
  readonly aliased: readonly number[];
}

/** In the units of the working y, and of the weights on the preconditioner's scale. */
export interface Minimum {
  readonly working: Float64Array;
  readonly objective: number;
}

/** The median size of the values that are not zero, or else 1. It overwrites them. */
export function typicalSize(values: Float64Array): number {
  let count = 0;
  for (let i = 0; i < values.length; i++)
    if (values[i] !== 0) values[count++] = Math.abs(values[i]);
  return count > 0 ? select(values.subarray(0, count), count >> 1) : 1;
}

/** Neighbouring rows are cheap to read together, but may be alike. */
const RUN_ROWS = 8;

export const sampledReading = (rows: number, size: number): Reading => ({
  spans: sample(rows, size, Math.ceil(size / RUN_ROWS)),
});

/** A problem whose solution for some rows is that for all, unless one of the others contradicts it. */
export interface Relaxation {
  /** @param added The last of the rows held, which are new since the previous vertex. */
  solve(held: RowList, added: RowList | null, previous: Vertex | null): Vertex;
  /** Up to so many rows that contradict a vertex, taken at random. They may include some that are held. */
  check(vertex: Vertex, capacity: number): Task<RowList>;
}

/** The rows held may grow by half in each round, so this many are enough to hold them all. */
const MAX_ROUNDS = 100;

/**
 * The vertex that no row contradicts.
 *
 * @param batch How many rows may be added in a round.
 * @param tolerated How many may be left to contradict it. With any, it is only a guide and need not be a vertex.
 */
export function* generateRows(
  relaxation: Relaxation,
  held: RowList,
  batch: number,
  tolerated = 0,
): Task<Vertex> {
  let vertex = relaxation.solve(held, null, null);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const room = Math.max(batch, Math.ceil(lengthOf(held) / 2));
    const found = yield* relaxation.check(vertex, lengthOf(held) + room);
    const added = retainLowest(without(found, held), room);
    if (lengthOf(added) <= (vertex.ray ? 0 : tolerated))
      return tolerated > 0 ? vertex : accepted(vertex);
    held = joinLists(held, added);
    vertex = relaxation.solve(held, added, vertex);
  }
  throw new NumericalError(
    "the minimum cannot be verified, as if the data changed between passes. " +
      "A basis must give the same values each time it is called for a row.",
  );
}

/** Refuses what is no answer for all the rows. Among those, some row stops every ray of independent columns. */
export function accepted(vertex: Vertex): Vertex {
  if (vertex.ray) throw tooDependent();
  if (vertex.swamped) {
    throw new NumericalError(
      "the fit's terms cancel so far that most values of y are lost to rounding. " +
        "Look for a huge y that some term must fit exactly, and for nearly dependent terms.",
    );
  }
  return vertex;
}

function without(list: RowList, others: RowList): RowList {
  if (lengthOf(list) === 0) return list;
  const ids = new Set(fieldOf(list, ID));
  for (const id of fieldOf(others, ID)) ids.delete(id);
  return retain(list, (at) => ids.has(list.records[at + ID]));
}
