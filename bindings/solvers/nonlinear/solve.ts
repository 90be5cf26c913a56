// The whole of a nonlinear fit.

import { count, NoObservations, NumericalError } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import { scopedSteps } from "../../core/workspace.js";
import { Columns } from "../../data/columns.js";
import type { RowCounts } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import { describer } from "../../design/preconditioning/column-statistics.js";
import { ask, runOn, type Task } from "../../passes/pass.js";
import { gatherPass } from "../../passes/rows.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { Reader, Span } from "../../passes/tiles/reader.js";
import { checkObserved } from "../linear/reduction.js";
import type { Solution } from "../linear/report.js";
import { sample } from "../linear/sampling.js";
import { withErrors } from "../linear/standard-errors.js";
import { Attempts, type Found, type Plan, type Sample } from "./attempts.js";
import { curveOf, Objective, type Resident, Rows } from "./objective.js";
import { CurveSolution } from "./report.js";

/** A sample has this share of the rows, within these limits, in so many runs. */
const [SHARE, FEWEST, MOST, RUNS] = [1 / 32, 4096, 32_768, 512];

/** From the minimum for a sample that is a fair one, all the rows need no more steps than this. */
const MAX_FINAL_STEPS = 6;

function checkEnough(counts: RowCounts, { lower, upper, recipe }: Plan): void {
  checkObserved(counts);
  const free = lower.filter((own, k) => own < upper[k]).length - Number(!!recipe?.origin);
  if (counts.dimensions >= free) return;
  throw new NoObservations(
    `a model with ${count(free, "parameter")} to fit needs as many observations, got ${counts.dimensions}`,
  );
}

function* gather(design: Design, spans: readonly Span[], weighted: boolean): Task<Sample> {
  const [values] = (yield* ask(gatherPass, null, { spans })).state;
  const [inputs, width] = [design.sources.length, design.sources.length + design.outputs + 1];
  const columns = tabulate(width, (k) => {
    const column = new Float64Array(values.length / width);
    for (let i = 0; i < column.length; i++) column[i] = values[i * width + k];
    return column;
  });
  const weights = columns.pop() as Float64Array;
  return {
    x: columns.slice(0, inputs),
    y: columns.slice(inputs),
    weights: weighted ? weights : null,
  };
}

/** The minimum for a sample, if it has one. */
function pilot(design: Design, { x, y, weights }: Sample, plan: Plan): Found | null {
  const rows = y[0].length;
  const table = (name: string, columns: readonly Float64Array[]): Columns =>
    new Columns(name, columns, null, rows);
  const batch = {
    x: table("x", x),
    y: table("y", y),
    weights: weights && table("weights", [weights]),
    blocks: null,
    screened: true,
  };
  try {
    return runOn(design, batch, minimise(design, rows, { ...plan, onIteration: undefined }, false))
      .found;
  } catch (error) {
    if (error instanceof NumericalError || error instanceof NoObservations) return null;
    throw error;
  }
}

/** Most of the steps on many rows are taken on a sample of them. */
function* minimise(design: Design, n: number, plan: Plan, piloted = true): Task<CurveSolution> {
  const { state, counts } = yield* ask(statisticsPass, null);
  checkEnough(counts, plan);
  const rows = new Rows(design, counts, state.outputs);
  // Rows that do not count are no part of it.
  const size =
    Math.min(Math.max(SHARE * counts.observations, FEWEST), MOST) * (n / counts.observations);
  const many = piloted && n > 4 * size;
  const wanted = many || plan.recipe || curveOf(design).calibrator;
  const spans: Span[] = many ? sample(n, size, RUNS) : [[0, wanted ? n : 0]];
  const some = yield* gather(design, spans, counts.weighted);
  const objective = new Objective(rows);
  const attempts = new Attempts(objective, plan, () => some);

  const rough = many && !counts.blocked && pilot(design, some, plan);
  const most = Math.min(MAX_FINAL_STEPS, plan.maxIterations);
  const end =
    rough &&
    (yield* attempts.from(rough.parameters, rough.box, plan.linear, rough.free.length, most));
  if (end && "reason" in end && end.reason === "stopped") throw attempts.explain(end);
  const found = end && !("reason" in end) ? end : yield* attempts.minimise();
  return new CurveSolution(rows, found, objective.place(found.parameters));
}

/** For rows that can be read as often as needed. */
export function* fitCurve(design: Design, rows: number, plan: Plan): Task<Solution> {
  const solution = (yield* minimise(design, rows, plan)).complete();
  return yield* scopedSteps(withErrors(solution, plan.estimator));
}

/** The same without the other standard errors, for a span of a reader's rows that fits in its tile. */
export function* fitResident(
  reader: Reader,
  resident: Resident,
  span: Span,
  plan: Plan,
): Task<CurveSolution> {
  const { design, tile, weighted } = reader;
  const counts = reader.each(() => {}, { spans: [span] });
  checkEnough(counts, plan);
  const rows = new Rows(design, counts, [describer(tile.rows, tile.weights.at)(tile.y.at)]);
  const objective = new Objective(rows, resident);
  const found = yield* new Attempts(objective, plan, () => ({
    x: tabulate(tile.x.count, (k) => tile.x.view(k, tile.rows).slice()),
    y: [tile.y.view(0, tile.rows).slice()],
    weights: weighted ? tile.weights.view(0, tile.rows).slice() : null,
  })).minimise();
  return new CurveSolution(rows, found, objective.place(found.parameters));
}
