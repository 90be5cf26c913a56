import { checkChoice, checkInteger } from "../core/checks.js";
import { list, show } from "../core/errors.js";
import { type Batch, makeBatch } from "../data/batch.js";
import { readRowOrTable } from "../data/forms.js";
import type { Level } from "../data/types.js";
import type { Design } from "../design/design.js";
import { ask, runOn } from "../passes/pass.js";
import { predictionPass } from "../passes/prediction.js";
import type { Estimate } from "../passes/tiles/fitted-values.js";
import { type Solution, varianceFactor } from "../solvers/linear/solution.js";

export function estimateOf(solution: Solution): Estimate {
  const { preconditioner, working, coefficients, nullVectors } = solution;
  return {
    preconditioner,
    working,
    coefficients,
    nullVectors,
    varianceFactor: varianceFactor(solution),
    selectedInverse: solution.sparse?.selectedInverse ?? null,
  };
}

/** The caller's columns that a design reads. */
export function predictorsOf(design: Design): { name: string; levels?: Level[] }[] {
  return (
    design.specification.frame?.predictors(design) ??
    design.sources.map(({ column, levels }) => {
      const name = design.predictorNames[column];
      return levels ? { name, levels: [...levels] } : { name };
    })
  );
}

/** New rows of x, or of a formula's data, with the columns that a design reads. */
export function readNewRows(design: Design, x: unknown): Batch {
  const table = design.specification.frame?.read.x(x) ?? readRowOrTable("x", x, design.predictors);
  const batch = makeBatch(table, null);
  return batch.x.rows > 0 ? design.select(batch) : batch;
}

/** Leibniz's rule has a term for each way to share out the order. */
const MAX_ORDER = 100;

/** The predictors that a caller's `derivative` is by, each as many times as its order. */
function readDerivative(design: Design, derivative: unknown): number[] {
  const [sources, { callbacks }] = [predictorsOf(design), design];
  const names = sources.map(({ name }) => name);
  const repeat = (name: string, given: unknown): number[] => {
    const order = checkInteger("the order of a derivative", given, 0);
    if (order > MAX_ORDER)
      throw new RangeError(`the order of a derivative is limited to ${MAX_ORDER}, got ${order}`);
    const k = names.indexOf(name);
    const refuse = (reason: string): never => {
      throw new RangeError(`there is no derivative by ${show(name)}: ${reason}`);
    };
    if (k < 0) refuse(`the model's predictors are ${list(names) || "none"}`);
    if (order === 0) return [];
    if (sources.some(({ levels }, j) => levels && names[j] === name)) refuse("it is a factor");
    if ([...callbacks.values()].some(({ reads }) => reads.includes(k)))
      refuse("a callback of the basis reads it. Use a built-in basis, or on() to keep it apart.");
    return new Array<number>(order).fill(k);
  };

  if (typeof derivative === "string") return repeat(derivative, 1);
  if (typeof derivative === "number") {
    const numeric = names.filter((_, k) => !sources[k].levels);
    if (numeric.length === 1 || names.length === 1)
      return repeat(numeric[0] ?? names[0], derivative);
    throw new RangeError(
      `derivative must name a predictor, as in { name: order }, since the model's numeric ones are ${list(numeric) || "none"}`,
    );
  }
  if (Object.prototype.toString.call(derivative) === "[object Object]")
    return Object.entries(derivative as object).flatMap(([name, order]) => repeat(name, order));
  throw new TypeError(
    `derivative must be an order, a predictor's name or { name: order }, got ${show(derivative)}`,
  );
}

/** Whether values are wanted on the scale of y, or on that of a family's link. */
export type Scale = "response" | "link";

export function readScale(type: unknown = "response"): Scale {
  return checkChoice<Scale>("type", type, ["response", "link"]);
}

/** The model's values at x, or a derivative of them, n×q. */
export function predict(
  solution: Solution,
  x: unknown,
  derivative: unknown = 0,
  scale: Scale,
): Float64Array {
  const { design } = solution.preconditioner;
  const by = derivative === 0 ? [] : readDerivative(design, derivative);
  const batch = readNewRows(design, x);
  if (batch.x.rows === 0) return new Float64Array();
  const estimate = estimateOf(solution);
  const partial = (by: readonly number[]): Float64Array => {
    const args = by.length > 0 ? { ...estimate, derivative: by } : estimate;
    return runOn(design, batch, ask(predictionPass, args)).state.fitted;
  };
  const { frame, missing } = design.specification;
  const linear = (by: readonly number[]): Float64Array => {
    if (by.length > 0) return frame?.differentiate(design, x, by, partial) ?? partial(by);
    const values = solution.absorbed?.predict(solution, batch) ?? partial(by);
    frame?.addOffset(x, [values], missing);
    return values;
  };
  const link = scale === "response" && solution.criterion?.link;
  return link ? link.compose(by, linear) : linear(by);
}
