// The whole of a nonlinear fit.

import { count, meansNoFit, NoObservations } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import { scopedSteps } from "../../core/workspace.js";
import type { RowCounts } from "../../design/counts.js";
import { originOf } from "../../design/curves/ready-made.js";
import type { Design } from "../../design/design.js";
import { describer } from "../../design/preconditioning/column-statistics.js";
import { ask, runOn, type Task } from "../../passes/pass.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { Reader, Span } from "../../passes/tiles/reader.js";
import { checkObserved } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import { withErrors } from "../linear/standard-errors.js";
import { Attempts, type Plan } from "./attempts.js";
import { Objective, suitsCholesky } from "./objective.js";
import { CurveSolution } from "./report.js";
import type { Resident } from "./resident.js";
import { curveOf, Rows } from "./rows.js";
import { batchOf, draw, FEWEST, type Sample } from "./sample.js";

/** From the minimum for a sample that is a fair one, all the rows need no more steps than this. */
const MAX_FINAL_STEPS = 5;

export function checkEnough(counts: RowCounts, { start, fixed, recipe }: Plan): void {
  checkObserved(counts);
  const free = start.filter((_, k) => !fixed.includes(k) && k !== originOf(recipe)).length;
  if (counts.dimensions >= free) return;
  throw new NoObservations(
    `a model with ${count(free, "parameter")} to fit needs as many observations, got ${counts.dimensions}`,
  );
}

/** The steps on all the rows from the minimum for a sample. Null unless they show that the sample was a fair one. */
function* finish(
  n: number,
  pilot: CurveSolution,
  some: Sample,
  plan: Plan,
): Task<CurveSolution | null> {
  const { parameters, box, free, point } = pilot.found;
  const objective = new Objective(pilot.rows.enlarged(n / some.spanned));
  if (suitsCholesky(point)) objective.method = "cholesky";
  const attempts = new Attempts(objective, plan, () => some);
  const most = Math.min(MAX_FINAL_STEPS, plan.maxIterations);
  const end = yield* attempts.from(parameters, box, plan.linear, free.length, most);
  if (!("reason" in end))
    return new CurveSolution(objective.rows, end, objective.place(end.parameters));
  if (end.reason === "stopped") throw attempts.explain(end);
  return null;
}

/** Most of the steps on many rows are taken on a sample of them. */
function* minimise(design: Design, n: number, plan: Plan, piloted = true): Task<CurveSolution> {
  let some = piloted && n > 4 * FEWEST ? yield* draw(design, n) : undefined;
  const rough = some && design.layout.weighting === "rows" && pilot(design, some, plan);
  const finished = rough && (yield* finish(n, rough, some as Sample, plan));
  if (finished) return finished;

  const { state, counts } = yield* ask(statisticsPass, null);
  checkEnough(counts, plan);
  if (plan.recipe || curveOf(design).calibrator) some ??= yield* draw(design, n);
  const objective = new Objective(new Rows(design, counts, state.outputs));
  const found = yield* new Attempts(objective, plan, () => some as Sample).minimise();
  return new CurveSolution(objective.rows, found, objective.place(found.parameters));
}

/** The minimum for a sample, if it has one. */
function pilot(design: Design, some: Sample, plan: Plan): CurveSolution | null {
  const quiet = { ...plan, onIteration: undefined };
  try {
    return runOn(design, batchOf(some), minimise(design, some.y[0].length, quiet, false));
  } catch (error) {
    if (meansNoFit(error)) return null;
    throw error;
  }
}

/** For rows that can be read as often as needed. */
export function* fitCurve(design: Design, rows: number, plan: Plan): Task<Solution> {
  if (plan.solver) return yield* plan.solver(design, rows, plan);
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
    spanned: tile.rows,
    weights: weighted ? tile.weights.view(0, tile.rows).slice() : null,
  })).minimise();
  return new CurveSolution(rows, found, objective.place(found.parameters));
}
