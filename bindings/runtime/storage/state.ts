// The state of an accumulator as stored bytes, and back.

import type { JsonReader } from "../../core/json.js";
import { type ColumnRecord, domainOf } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import type { ColumnStatistics } from "../../design/preconditioning/column-statistics.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/make-factor.js";
import { PairwiseReduction } from "../../linalg/pairwise.js";
import type { Clock } from "../streams/forgetting.js";
import type { AccumulatorState } from "../streams/state.js";
import { restoreCounts, restoreDomain, saveCounts } from "./counts.js";
import { restorePreconditioner, savePreconditioner } from "./design.js";
import type { StoredColumnStatistics, StoredState } from "./schema.js";

export function saveState({ statistics, counts, pairwise }: AccumulatorState): {
  header: StoredState;
  numbers: Float64Array;
} {
  const numbers = pairwise.total().pack();
  const header = {
    frame: savePreconditioner(pairwise.preconditioner),
    survey: {
      inputs: statistics.inputs.map((own) => own.map(saveStatistics)),
      outputs: statistics.outputs.map(saveStatistics),
    },
    census: saveCounts(counts),
    columns: counts.columns.map(({ argument, name, stats, rounding }) => ({
      argument,
      name,
      profile: saveStatistics(stats),
      rounding,
    })),
    dates: pairwise.preconditioner.design.layout.dates,
    domain: domainOf(pairwise.preconditioner.design, counts.range),
  };
  return { header, numbers };
}

export function restoreState(
  header: JsonReader,
  numbers: Float64Array,
  design: Design,
  method: Method,
): AccumulatorState {
  const preconditioner = restorePreconditioner(header.get("frame"), design);
  const empty = makeFactor(method, design.shape);
  const { length } = empty.pack();
  if (length !== numbers.length) {
    throw new RangeError(
      `the stored accumulator is damaged: it needs ${length} numbers, and has ${numbers.length}`,
    );
  }

  const statistics = header.get("survey");
  const inputs = statistics.get("inputs").list(design.equations.length);

  return {
    pairwise: new PairwiseReduction(empty, preconditioner).include(empty.unpack(numbers)),
    statistics: {
      inputs: design.equations.map((equation, e) =>
        inputs[e].list(equation.inputs.length).map(restoreStatistics),
      ),
      outputs: statistics.get("outputs").list(design.outputs).map(restoreStatistics),
    },
    counts: restoreCounts(
      header.get("census"),
      restoreDomain(header.get("domain")),
      header.get("columns").optional((all) => all.list().map(restoreColumn)) ?? [],
    ),
  };
}

export function restoreClock(saved: JsonReader): Clock {
  const [now, epoch, shares] = ["now", "epoch", "shares"].map((key) => saved.get(key).finite());
  return { timed: saved.get("timed").boolean(), now, epoch, shares };
}

function restoreColumn(saved: JsonReader): ColumnRecord {
  return {
    argument: saved.get("argument").choice(["x", "y"]),
    name: saved.get("name").text(),
    stats: restoreStatistics(saved.get("profile")),
    rounding: saved.get("rounding").finite(),
  };
}

function saveStatistics(statistics: ColumnStatistics): StoredColumnStatistics {
  const { min, max, mean, deviation, mass } = statistics;
  return { min, max, mean, deviation, mass };
}

function restoreStatistics(saved: JsonReader): ColumnStatistics {
  const [min, max, mean, deviation, mass] = ["min", "max", "mean", "deviation", "mass"].map((key) =>
    saved.get(key).number(),
  );
  return { min, max, mean, deviation, mass };
}
