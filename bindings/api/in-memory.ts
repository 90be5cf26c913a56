import { scoped } from "../core/workspace.js";
import { run } from "../passes/pass.js";
import { Reader } from "../passes/tiles/reader.js";
import type { fitRows } from "../solvers/linear/solve.js";
import { fitSmall, isShort } from "../solvers/small/solve.js";
import { type Arguments, pose } from "./options.js";
import { Fit } from "./result.js";

/** A fit on this thread: in one call of a kernel if it is small, and otherwise by the solver. */
export function fitInMemory(given: Arguments, solver: typeof fitRows): Fit {
  const { design, batch, strategy } = pose(given);
  const { rows } = batch.x;
  return scoped(() => {
    const small = isShort(design, strategy, batch) && fitSmall(design, strategy, batch, 0, rows);
    if (small) return new Fit(design, small.estimates(), small.learned(), small);
    return Fit.of(run(solver(design, rows, strategy), new Reader(design, batch)));
  });
}
