// Fits a source that can be read again, with the accuracy and the bases of a fit in memory.

import { count } from "../../core/errors.js";
import { scoped } from "../../core/workspace.js";
import { type Batch, checkNotEmpty } from "../../data/batch.js";
import { labelling } from "../../data/clusters.js";
import { type Design, layoutOf, type Specification } from "../../design/design.js";
import {
  isNumbering,
  Merger,
  type Request,
  type Result,
  runAsync,
  runPass,
} from "../../passes/pass.js";
import { Reader, type Span } from "../../passes/tiles/reader.js";
import type { Strategy } from "../../solvers/linear/reduction.js";
import type { Solution } from "../../solvers/linear/report.js";
import { fitRows } from "../../solvers/linear/solve.js";
import type { Take } from "./batches.js";
import { RowBuffer } from "./buffer.js";
import {
  type AccumulatorState,
  addBatch,
  designFor,
  designOf,
  emptyState,
  methodOf,
  readBatch,
  shapeOf,
  solveState,
  widenDesign,
} from "./state.js";

/**
 * The first reading accumulates, which is all that easy data need. A basis that must see all the
 * rows beforehand uses it only to find the levels.
 *
 * @param read Reads the source from its start, and returns how many rows it had.
 */
export async function fitByRereading(
  read: (take: Take) => Promise<number>,
  specification: Specification,
  strategy: Strategy,
  outputs: number | null,
): Promise<Solution> {
  let design: Design | undefined;
  let state: AccumulatorState | undefined;
  const { estimator } = strategy;
  const label = labelling(estimator?.kind === "cluster" ? estimator.names : []);
  // A batch costs a sparse design some work for every term, so small ones are joined.
  const each = async (visit: (batch: Batch) => void): Promise<number> => {
    let buffer = new RowBuffer();
    const flush = (): void => {
      const joined = design && buffer.toBatch(design);
      if (joined) visit(joined);
      buffer = new RowBuffer();
    };
    const rows = await read((x, y, weighting, data) => {
      const given = readBatch(design && shapeOf(design), x, y, weighting);
      if (given.x.rows === 0) return 0;
      const batch = label(given, x, data);
      const held = design?.storage === "sparse" && !batch.extras && buffer.accept(design, batch);
      if (!held || buffer.isFull(design as Design)) flush();
      if (!held) visit(batch);
      return batch.x.rows;
    });
    flush();
    return rows;
  };

  const rows = await each((batch) => {
    design ??= designFor(specification, layoutOf(checkNotEmpty(batch), specification), outputs);
    if (!design.inputs.some(({ unstreamable }) => unstreamable))
      state = addBatch(state ?? emptyState(design, methodOf(strategy)), batch);
    design = state ? designOf(state) : widenDesign(design, batch);
  });
  const whole = design;
  if (!whole) throw new RangeError("a fit needs at least 1 row, but the source has none");
  specification.frame?.checkFactors(whole);

  const answer = async (request: Request): Promise<Result> => {
    const merger = new Merger(request);
    let [start, before] = [0, 0];
    const found = await each((batch) => {
      const spans = request.reading.spans && within(request.reading.spans, start, batch.x.rows);
      start += batch.x.rows;
      if (spans?.length === 0) return;
      const args = isNumbering(request.args) ? { ...request.args, before } : request.args;
      const own = { ...request, args, reading: { ...request.reading, spans } };
      const result = scoped(() => runPass(own, new Reader(whole, whole.select(batch))));
      before += result.counts.observations;
      merger.add(result);
    });
    if (found === rows) return merger.total();
    throw new RangeError(
      `the source must give the same rows each time it is read, but gave ${count(rows, "row")} and then ${found}`,
    );
  };
  return runAsync(
    () =>
      state
        ? solveState(state, strategy, true)
        : fitRows(whole, rows, strategy, { sampling: false }),
    answer,
  );
}

/** The parts of some spans that lie in a batch, counted from its start. */
function within(spans: readonly Span[], start: number, rows: number): Span[] {
  return spans
    .map(([from, to]): Span => [Math.max(from - start, 0), Math.min(to - start, rows)])
    .filter(([from, to]) => from < to);
}
