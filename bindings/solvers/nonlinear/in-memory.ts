// Nonlinear fits on this thread.

import { meansNoFit } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import { runWithin } from "../../passes/pass.js";
import { Reader, type Span } from "../../passes/tiles/reader.js";
import type { Solution } from "../linear/solution.js";
import type { Deferred } from "../small/solution.js";
import type { Plan } from "./attempts.js";
import { Resident } from "./resident.js";
import { fitCurve, fitResident } from "./solve.js";

/** Returns a function that fits any span of a reader's rows. It lasts for one scope. */
function fitterOf(reader: Reader, plan: Plan): (span: Span) => Deferred | Solution {
  const resident =
    !reader.blocks && !plan.estimator && !plan.solver && new Resident(reader, plan.fixed);
  return (span) => {
    const rows = span[1] - span[0];
    return resident && rows <= reader.tile.height
      ? runWithin(span, fitResident(reader, resident, span, plan), reader).listed()
      : runWithin(span, fitCurve(reader.design, rows, plan), reader);
  };
}

export function fitOneCurve(design: Design, plan: Plan, batch: Batch): Solution {
  return scoped(() => {
    const fit = fitterOf(new Reader(design, batch), plan)([0, batch.x.rows]);
    return "complete" in fit ? fit.complete() : fit;
  });
}

/** A fit for each group, or the reason why it has none. */
export function fitCurves(
  design: Design,
  plan: Plan,
  batch: Batch,
  offsets: Float64Array,
): (Deferred | Solution | Error)[] {
  const tallest = offsets.reduce(
    (most, end, g) => Math.max(most, end - (offsets[g - 1] ?? end)),
    0,
  );
  return scoped(() => {
    const fit = fitterOf(new Reader(design, batch, tallest), plan);
    return tabulate(offsets.length - 1, (g) => {
      try {
        return fit([offsets[g], offsets[g + 1]]);
      } catch (error) {
        if (meansNoFit(error)) return error;
        throw error;
      }
    });
  });
}
