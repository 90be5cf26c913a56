import { checkOptions } from "../core/checks.js";
import { type Batch, checkNotEmpty, makeBatch, WEIGHT_OPTIONS } from "../data/batch.js";
import { withOffset } from "../data/batch.js";
import { labelling } from "../data/clusters.js";
import { readTable } from "../data/forms.js";
import { NamedData } from "../data/named.js";
import type { Table } from "../data/table.js";
import type { Data, DataFrame, Predictors } from "../data/types.js";
import { isSameFormula } from "../design/formula/formula.js";
import type { Frame } from "../design/formula/frame.js";
import { diagnoseUnderCriterion } from "../inference/criterion-diagnostics.js";
import { diagnoseRows, type Diagnostics } from "../inference/diagnostics.js";
import { refuseAbsorbed } from "../inference/effects.js";
import type { Statistic } from "../inference/statistic.js";
import { checkSharedFactor, type Solution } from "../solvers/linear/solution.js";
import { readWith } from "./formula.js";
import type { FormulaOptions, WeightOptions } from "./options.js";
import { Fit } from "./result.js";

/** Goes over the data of a fit again, which must come with the same weights, to see how each row bears on it. */
export function diagnose<S extends Statistic>(
  fit: Fit<S>,
  x: Predictors,
  y: Data,
  options?: WeightOptions,
): Diagnostics<S>;
/** The fit of a formula needs only the data. */
export function diagnose<S extends Statistic>(
  fit: Fit<S>,
  data: DataFrame,
  options?: FormulaOptions<WeightOptions>,
): Diagnostics<S>;
export function diagnose<S extends Statistic>(
  fit: Fit<S>,
  formula: string,
  data: DataFrame,
  options?: FormulaOptions<WeightOptions>,
): Diagnostics<S>;
export function diagnose<S extends Statistic>(fit: Fit<S>, ...args: unknown[]): Diagnostics<S> {
  const solution = checkSharedFactor("diagnose()", Fit.solutionOf(fit));
  refuseAbsorbed("diagnose()", solution);
  const { design } = solution.preconditioner;
  const { frame } = design.specification;
  if (typeof args[0] === "string") checkSameFormula(frame, args.shift() as string);
  const given = checkOptions("diagnose()'s options", args[frame ? 1 : 2], WEIGHT_OPTIONS);
  const { criterion } = solution;
  const [x, y, weighting] = frame
    ? readWith(
        frame,
        new NamedData(args[0]),
        criterion ? { ...given, [criterion.option]: criterion } : given,
      )
    : [
        readTable("x", args[0], design.predictors),
        readTable("y", args[1], design.layout.outputs),
        given,
      ];
  const rows = checkNotEmpty(makeBatch(x, y, weighting));
  const offset = weighting.offset as Table | undefined;
  const batch = design.select(withOffset(withLabels(solution, rows, args[0]), offset));
  if (batch.blocks && !solution.counts.blocked)
    throw new RangeError("diagnose() was given weightBlocks or covariances, but the fit had none");
  if (criterion) return diagnoseUnderCriterion<S>(solution, batch, args[0]);
  const diagnostics = diagnoseRows<S>(solution, batch);
  design.specification.frame?.addOffset(args[0], [diagnostics.fitted], "any");
  return diagnostics;
}

/** A fit omits rows that lack a cluster label. So does this, if the data have the columns that the fit named. */
function withLabels({ errors, counts, preconditioner }: Solution, rows: Batch, x: unknown): Batch {
  if (errors?.estimator.kind !== "cluster" || counts.omitted === 0) return rows;
  const { names } = errors.estimator;
  const data = preconditioner.design.specification.frame && new NamedData(x);
  const columns = data?.names() ?? readTable("x", x).names;
  return names.every((name) => columns?.includes(name)) ? labelling(names)(rows, x, data) : rows;
}

function checkSameFormula(frame: Frame | undefined, text: string): void {
  if (frame && isSameFormula(frame.recipe.text, text)) return;
  const had = frame ? `the formula ${frame.recipe.text}` : "x and y";
  throw new RangeError(`diagnose() was given the formula ${text}, but the fit had ${had}`);
}
