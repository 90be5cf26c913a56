// Exponential forgetting. In place of shrinking the state at every row, newer rows get greater weights,
// and only now and then is everything scaled back. So forgetting adds no rounding of its own.

import { show } from "../../core/errors.js";
import type { Batch } from "../../data/batch.js";
import { readTable } from "../../data/forms.js";
import { inverseList, reorder } from "../../data/reordered.js";
import { readTimes } from "../../data/times.js";
import type { Solution } from "../../solvers/linear/solution.js";

/** How many half-lives pass before the weights are scaled back. */
const MAX_GROWTH = 32;

/** Weights that span more half-lives may underflow beside the newest, so a batch is added in periods of this many. */
const MAX_SPAN = 512;

/** After so many periods not even the largest double is felt, and all older rows are added together. */
const MAX_PERIODS = 16;

/** A weight above this could overflow, alone or in a sum, if it grew. */
const MAX_WEIGHT = 2 ** 900;

export interface Clock {
  /** Whether it runs by times that come with the rows, or counts rows. */
  readonly timed: boolean;
  /** The time of the newest row. */
  readonly now: number;
  /** The time at which a row's weight in the state is the caller's own. */
  readonly epoch: number;
  /** The sum of what the observations' weights have been multiplied by. */
  readonly shares: number;
}

export function readHalfLife(halfLife: unknown): number | null {
  if (halfLife === undefined) return null;
  if (typeof halfLife === "number" && halfLife > 0 && halfLife < Infinity) return halfLife;
  throw new RangeError(`halfLife must be a positive finite number, got ${show(halfLife)}`);
}

export interface Step {
  /** Some rows, with their weights for the state. */
  readonly batch: Batch;
  /** How often the weights of earlier rows must be halved first. */
  readonly halvings: number;
}

export interface Tick {
  /** The whole batch, oldest rows first. */
  readonly steps: readonly Step[];
  /** The clock afterwards, given for each row whether it was an observation, or null if all were. */
  after(observed: Uint8Array | null): Clock;
}

/**
 * What a batch of at least one row does to a clock, or starts one.
 *
 * @param observe Tells for each row whether it is an observation, or null if all are.
 */
export function tick(
  clock: Clock | null,
  halfLife: number,
  batch: Batch,
  time: unknown,
  observe: () => Uint8Array | null,
): Tick {
  const { rows } = batch.x;
  const timed = time !== undefined;
  if (clock && clock.timed !== timed)
    throw new TypeError(
      "time must come with every batch or with none, since halfLife is in its units",
    );
  const times = timed ? readTimes(time, rows) : null;
  times?.reduce((before, own, row) => {
    if (own >= before) return own;
    throw new RangeError(`time must not decrease, but time[${row}] is ${own} after ${before}`);
  }, clock?.now ?? -Infinity);
  const start = clock?.now ?? 0;
  const timeOf = (row: number): number => (times ? times[row] : start + row + 1);
  const now = timeOf(rows - 1);
  const weights = new Float64Array(rows).fill(1);
  for (let row = 0; batch.weights && row < rows; row++) weights[row] = batch.weights.number(row, 0);

  const span = MAX_SPAN * halfLife;
  // Beside the last row of a long gap, all the observations before it would underflow alike.
  const last = now - timeOf(0) > span ? (observe()?.lastIndexOf(1) ?? -1) : -1;
  const newest = last < 0 ? now : timeOf(last);
  const room = batch.weights && weights.some((weight) => weight > MAX_WEIGHT) ? 0 : MAX_GROWTH;
  const epoch = clock && newest - clock.epoch <= room * halfLife ? clock.epoch : newest;

  const periodOf = (row: number): number =>
    Math.min(Math.floor(Math.max(newest - timeOf(row), 0) / span), MAX_PERIODS);
  const shares = new Float64Array(rows);
  const periods: { first: number; end: number; halvings: number }[] = [];
  for (let first = 0, before = clock?.epoch; first < rows;) {
    const period = periodOf(first);
    let end = period === 0 ? rows : first + 1;
    while (end < rows && periodOf(end) === period) end++;
    const own = period === 0 ? epoch : timeOf(end - 1);
    // A power costs several times an exponential, so it serves only for the whole part, which rows share.
    for (let row = first, whole = 0, power = 1; row < end; row++) {
      const growth = (Math.min(timeOf(row), newest) - own) / halfLife;
      if (Math.round(growth) !== whole) power = 2 ** (whole = Math.round(growth));
      shares[row] = power && power * Math.exp(Math.LN2 * (growth - whole));
      const weight = weights[row];
      // However old a row is, it is still checked and counted.
      weights[row] =
        weight > 0 && weight < Infinity ? weight * shares[row] || Number.MIN_VALUE : weight;
    }
    periods.push({ first, end, halvings: (own - (before ?? own)) / halfLife });
    [first, before] = [end, own];
  }

  let rest: Batch = { ...batch, weights: readTable("weights", weights) };
  return {
    steps: periods.map(({ first, end, halvings }) => {
      if (end === rows) return { batch: rest, halvings };
      const batch = consecutive(rest, 0, end - first);
      rest = consecutive(rest, end - first, rows - end);
      return { batch, halvings };
    }),
    after(observed) {
      let total = clock?.shares ?? 0;
      for (const { first, end, halvings } of periods) {
        let sum = 0;
        for (let row = first; row < end; row++) if (!observed || observed[row]) sum += shares[row];
        total = total * 2 ** -halvings + sum;
      }
      return { timed, now, epoch, shares: total };
    },
  };
}

function consecutive(batch: Batch, first: number, rows: number): Batch {
  const order = new Int32Array(rows).map((_, row) => first + row);
  return reorder(batch, inverseList(order, batch.x.rows), rows);
}

/**
 * Counts each row as the share of an observation that is left of it. If each counted in full, the
 * standard errors would shrink without end as forgotten rows piled up.
 */
export function discounted(solution: Solution, observations: number): Solution {
  const { counts, parameters, preconditioner, degreesOfFreedom: before } = solution;
  const dimensions = observations * (counts.dimensions / counts.observations);
  const { members } = preconditioner.design.coupling;
  const degreesOfFreedom = Math.max(0, dimensions - parameters) * members;
  const ratio = degreesOfFreedom > 0 ? Math.sqrt(before / degreesOfFreedom) : NaN;
  return {
    ...solution,
    // Forgetting defines no likelihood.
    counts: { ...counts, dimensions, logDeterminant: NaN, weighted: true },
    degreesOfFreedom,
    standardErrors: solution.standardErrors.map((error) => error * ratio),
    residualStandardDeviation: solution.residualStandardDeviation.map((sigma) => sigma * ratio),
  };
}
