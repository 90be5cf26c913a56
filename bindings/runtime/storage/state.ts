// The state of an accumulator as stored bytes, and back.

import type { JsonReader } from "../../core/json.js";
import type { ColumnRecord } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import type { ColumnStatistics } from "../../design/preconditioning/column-statistics.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/gram-factor.js";
import { PairwiseReduction } from "../../linalg/pairwise.js";
import type { AccumulatorState } from "../streams/state.js";
import { restoreCounts, saveCounts } from "./counts.js";
import { restorePreconditioner, savePreconditioner } from "./design.js";
import type { StoredColumnStatistics, StoredState } from "./schema.js";

export function saveState({ statistics, counts, pairwise }: AccumulatorState): {
  header: StoredState;
  numbers: number[];
} {
  const factor = pairwise.total();
  const numbers: number[] = [];
  factor.eachEntry((at) => numbers.push(factor.data[at]));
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
  const factor = makeFactor(method, design.shape);
  let next = 0;
  factor.eachEntry((at) => (factor.data[at] = numbers[next++]));
  if (next !== numbers.length) {
    throw new RangeError(
      `the stored accumulator is damaged: it needs ${next} numbers, and has ${numbers.length}`,
    );
  }

  const statistics = header.get("survey");
  const inputs = statistics.get("inputs").list(design.equations.length);

  return {
    pairwise: new PairwiseReduction(factor.like(), preconditioner).include(factor),
    statistics: {
      inputs: design.equations.map((equation, e) =>
        inputs[e].list(equation.inputs.length).map(restoreStatistics),
      ),
      outputs: statistics.get("outputs").list(design.outputs).map(restoreStatistics),
    },
    counts: restoreCounts(
      header.get("census"),
      header.get("columns").optional((all) => all.list().map(restoreColumn)) ?? [],
    ),
  };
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
