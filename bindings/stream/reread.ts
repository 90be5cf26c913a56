// Fits a source that can be read again, with the accuracy and the bases of a fit in memory.

import { type Batch, checkNotEmpty } from "../data/batch.js";
import { count } from "../errors.js";
import { FOLDS } from "../fold/folds.js";
import { layoutOf, type Model, type Specification } from "../model/model.js";
import { Merger, type Request, type Result, runAsync, runPass } from "../passes/pass.js";
import type { Strategy } from "../solve/reduction.js";
import type { Solution } from "../solve/report.js";
import { fitRows } from "../solve/solve.js";
import { Reader, type Span } from "../tiles/reader.js";
import { scoped } from "../wasm/workspace.js";
import type { Take } from "./batches.js";
import {
  addBatch,
  emptyTally,
  modelFor,
  modelOf,
  readBatch,
  solveTally,
  type Tally,
  widenModel,
} from "./tally.js";

/**
 * The first reading accumulates, which is all that easy data need. A basis that must see all the rows
 * beforehand uses it only to find the levels.
 *
 * @param read Reads the source from its start, and returns how many rows it had.
 */
export async function fitByRereading(
  read: (take: Take) => Promise<number>,
  specification: Specification,
  strategy: Strategy,
  outputs: number | null,
): Promise<Solution> {
  const fold = strategy.method === "cholesky" ? FOLDS.cholesky : FOLDS.qr;
  let model: Model | undefined;
  let tally: Tally | undefined;
  const each = (visit: (batch: Batch) => void): Promise<number> =>
    read((x, y, weighting) => {
      const batch = readBatch(model, x, y, weighting);
      if (batch.x.rows > 0) visit(batch);
      return batch.x.rows;
    });

  const rows = await each((batch) => {
    model ??= modelFor(specification, layoutOf(checkNotEmpty(batch), specification), outputs);
    if (model.inputs.some(({ unstreamable }) => unstreamable)) model = widenModel(model, batch);
    else model = modelOf((tally = addBatch(tally ?? emptyTally(model, fold), batch)));
  });
  const whole = model;
  if (!whole) throw new RangeError("a fit needs at least 1 row, but the source has none");

  const answer = async (request: Request): Promise<Result> => {
    const merger = new Merger(request);
    let start = 0;
    const found = await each((batch) => {
      const spans = request.reading.spans && within(request.reading.spans, start, batch.x.rows);
      start += batch.x.rows;
      if (spans?.length === 0) return;
      const own = { ...request, reading: { ...request.reading, spans } };
      merger.add(scoped(() => runPass(own, new Reader(whole, whole.select(batch)))));
    });
    if (found === rows) return merger.total();
    throw new RangeError(
      `the source must give the same rows each time it is read, but gave ${count(rows, "row")} and then ${found}`,
    );
  };
  return runAsync(
    () => (tally ? solveTally(tally, strategy, true) : fitRows(whole, rows, strategy)),
    answer,
  );
}

/** The parts of some spans that lie in a batch, counted from its start. */
function within(spans: readonly Span[], start: number, rows: number): Span[] {
  return spans
    .map(([from, to]): Span => [Math.max(from - start, 0), Math.min(to - start, rows)])
    .filter(([from, to]) => from < to);
}
