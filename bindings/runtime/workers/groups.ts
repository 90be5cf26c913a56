// Shares groups among workers. The parts depend only on the problem, and so the results do too.

import { WorkerError } from "../../core/errors.js";
import { type Batch, isRounded } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import type { Strategy } from "../../solvers/linear/reduction.js";
import { fitGroups, type GroupFit } from "../../solvers/small/groups.js";
import type { Deferred } from "../../solvers/small/solution.js";
import { columnsIn } from "./chunk.js";
import { decodeFits, type Sent } from "./group-fits.js";
import { encodeModel } from "./order.js";
import type { WorkerPool } from "./pool.js";
import { patience, type Schedule, Sender, share } from "./schedule.js";

/** A part has up to so many numbers and groups, unless one group is larger. */
const PART_NUMBERS = 2 ** 18;
const PART_GROUPS = 1024;

/** About how often a hard fit reads its rows. */
const PASSES = 4;

/** And how many fits one that is not least squares may be worth. */
const ITERATIONS = 20;

export async function shareGroups(
  pool: WorkerPool,
  schedule: Schedule,
  design: Design,
  strategy: Strategy,
  batch: Batch,
  offsets: Float64Array,
): Promise<(GroupFit | Deferred)[]> {
  const height = PART_NUMBERS / Math.max(columnsIn(batch), design.nonzeros);
  const parts: { first: number; own: Float64Array }[] = [];
  for (let first = 0, end = 1; end < offsets.length; first = end++) {
    while (end - first < PART_GROUPS && offsets[end + 1] - offsets[first] <= height) end++;
    parts.push({ first, own: offsets.subarray(first, end + 1) });
  }
  const fitHere = (part: number): GroupFit[] =>
    fitGroups(
      design,
      strategy,
      batch,
      offsets,
      parts[part].first,
      parts[part].first + parts[part].own.length - 1,
    );

  const { criterion, ...plain } = strategy;
  const [stored, sender] = [encodeModel(design), new Sender(batch)];
  const fits: (GroupFit | Deferred)[] = [];
  await share<(GroupFit | Deferred)[]>(pool, schedule, {
    count: parts.length,
    async work(thread, part) {
      const { first, own } = parts[part];
      const [start, end] = [own[0], own[own.length - 1]];
      const order = {
        stored,
        strategy: plain,
        criterion: criterion?.description,
        offsets: own.map((offset) => offset - start),
      };
      const sent = sender.send<Sent[]>(
        thread,
        order,
        [start, end],
        patience(design, PASSES * (end - start), own.length) * (criterion ? ITERATIONS : 1),
      );
      if (!isRounded(batch)) return decodeFits(await sent, design, first);
      // Workers are sent doubles, so only this thread knows what rounding any bigints cost.
      sent.catch(() => {});
      return fitHere(part);
    },
    take(own, part) {
      fits.push(...own);
      schedule.report(parts[part].own.at(-1) as number, 1);
    },
    // Fitting the same rows here meets the same fault, and describes it in the caller's terms.
    explain(error, part) {
      if (!(error instanceof WorkerError)) fitHere(part);
      throw error;
    },
  });
  return fits;
}
