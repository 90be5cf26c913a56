// Clarkson's method. The minimax fit to s random rows among n leaves about m·n/s outside its bound. Adding those
// leaves far fewer, and a few such rounds leave none.

import { largestMagnitude } from "../../core/arrays.js";
import {
  fieldOf,
  ID,
  lengthOf,
  recordLength,
  RESPONSE,
  type RowList,
  VALUES,
  WEIGHT,
} from "../../linalg/row-list.js";
import { nearestRowsPass } from "../../passes/nearest-rows.js";
import { ask, type Task } from "../../passes/pass.js";
import { outlyingRowsPass } from "../../passes/violated-rows.js";
import {
  accepted,
  generateRows,
  type Minimum,
  type Relaxation,
  sampledReading,
  type Subject,
} from "./generation.js";
import { solveProgram } from "./simplex.js";

/** Minimises max w·|r|. */
export function* minimiseLargest({ preconditioner, rows, aliased }: Subject): Task<Minimum> {
  const m = preconditioner.design.unknowns;
  const size = Math.ceil(Math.sqrt(rows * m)) + 8 * m;
  const direct = rows < 4 * size;
  const guide = { working: new Float64Array(m), jitter: 0 };
  const listing = { preconditioner, τ: 1, guide, capacity: Infinity, radius: Infinity };
  const { state: first } = yield* ask(
    nearestRowsPass,
    listing,
    direct ? {} : sampledReading(rows, size),
  );
  // A sample numbers its rows apart from the whole.
  for (let at = 0; at < first.records.length; at += recordLength(first.width))
    first.records[at + ID] = -1;

  // The multipliers of the constraints add up to the cost of t. So at a cost below 1, no excess is worth its penalty.
  const score = new Float64Array(m + 1).fill(-1 / 2, m);
  const program = { τ: 1, score, start: new Float64Array(m + 1), fixed: aliased };
  const relaxation: Relaxation = {
    solve: (held, _, previous) =>
      solveProgram({
        ...program,
        rows: constraintsOf(held, m),
        reach: reachOf(held),
        basis: previous?.basis,
      }),
    *check({ x, sizes, ray }, capacity) {
      const candidate = { x, sizes, ray };
      return (yield* ask(outlyingRowsPass, { preconditioner, capacity, candidate })).state;
    },
  };
  const { x } = direct
    ? accepted(relaxation.solve(first, null, null))
    : yield* generateRows(relaxation, first, 2 * size);
  return { working: x.slice(0, m), objective: Math.max(x[m], 0) };
}

/**
 * Where the minimum is not unique, a vertex may put very light rows so far out that the other fitted values would lose
 * their digits to it. The fit then stays short of that vertex.
 */
const reachOf = (list: RowList): number => 2 ** 12 * largestMagnitude(fieldOf(list, RESPONSE));

/** Two rows for each, whose residuals are ±r − t/w. The bound t is unknown m, and only a positive residual has a loss. */
function constraintsOf(list: RowList, m: number): RowList {
  const { width, records: given } = list;
  const records = new Float64Array(2 * lengthOf(list) * recordLength(width + 1));
  for (let from = 0, to = 0; from < given.length; from += recordLength(width)) {
    for (let sign = 1; sign >= -1; sign -= 2, to += recordLength(width + 1)) {
      records[to + WEIGHT] = given[from + WEIGHT];
      records[to + RESPONSE] = sign * given[from + RESPONSE];
      for (let k = VALUES; k < VALUES + width; k++) {
        records[to + k] = sign * given[from + k];
        records[to + k + width + 1] = given[from + k + width];
      }
      records[to + VALUES + width] = 1 / given[from + WEIGHT];
      records[to + VALUES + 2 * width + 1] = m;
    }
  }
  return { width: width + 1, records };
}
