// The arguments of a nonlinear fit, which `fitNonlinear`, `fitMany` and `fitParallel` share.

import { checkFunction, checkInteger } from "../core/checks.js";
import { show } from "../core/errors.js";
import { type Batch, WEIGHT_OPTIONS } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import { NamedData } from "../data/named.js";
import { isLiteral } from "../data/values.js";
import { INTERCEPT } from "../design/bases/terms.js";
import {
  callback,
  type RowJacobian,
  type RowModel,
  type TileModel,
} from "../design/curves/callback.js";
import {
  checkSpelling,
  checkStartable,
  compileCurve,
  parametersOf,
} from "../design/curves/formula.js";
import { linearAmong } from "../design/curves/linearity.js";
import { Model } from "../design/curves/ready-made.js";
import type { Design } from "../design/design.js";
import type { Formula } from "../design/formula/formula.js";
import type { Frame } from "../design/formula/frame.js";
import type { Iteration, Plan } from "../solvers/nonlinear/attempts.js";
import { Refits } from "../solvers/nonlinear/refits.js";
import { curveOf } from "../solvers/nonlinear/rows.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import type { Loss } from "../solvers/reweighted/criterion.js";
import { type Bounds, readBounds, readByName } from "../solvers/constrained/bounds.js";
import { frameFor, isSelective, readWith, taught, translate } from "./formula.js";
import type { ModelOptions, WeightOptions } from "./options.js";

export interface CurveOptions<Name extends string = string>
  extends Pick<ModelOptions, "metric" | "missing" | "standardErrors">, WeightOptions {
  /** A first guess at each parameter. Those that a formula is linear in need none, nor do a ready-made model's. */
  readonly start?: Readonly<Record<Name, number>>;
  /** A ready-made model, or your own code. A formula beside it only names y and the columns of x. */
  readonly model?: Model | RowModel<NoInfer<Name>> | TileModel<NoInfer<Name>>;
  /** For a model that works row by row. Without it, derivatives are taken by differences. */
  readonly jacobian?: RowJacobian<NoInfer<Name>>;
  /** `huber()` or `bisquare()`, to resist outliers. */
  readonly loss?: Loss;
  readonly bounds?: Bounds;
  /** 1,000 by default. */
  readonly maxIterations?: number;
  /** It is called after each step. Returning `false` ends the fit, with an error that has the parameters. */
  readonly onIteration?: (iteration: Iteration) => unknown;
}

/** @internal */
export const CURVE_OPTIONS = [
  "start",
  "model",
  "jacobian",
  "bounds",
  "maxIterations",
  "onIteration",
  "metric",
  "missing",
  "standardErrors",
  "loss",
  ...WEIGHT_OPTIONS,
];

type Options = Record<string, unknown>;

/** @internal Whether a call that fits either kind of model is given a nonlinear one. */
export function isNonlinear(options: unknown): boolean {
  const { start, model } = (options ?? {}) as Options;
  return start !== undefined || model !== undefined;
}

function readStart({ start = {} }: Options): object {
  if (typeof start === "object" && start !== null && !Array.isArray(start) && isLiteral(start))
    return start;
  throw new TypeError(`start must name the parameters, as in { k: 1 }, got ${show(start)}`);
}

function checkPlain({ offset, labels, predictors }: Formula): void {
  const terms = labels.filter((own) => own !== INTERCEPT);
  const isPlain = terms.every(
    (own, k) => own === predictors[k]?.name && predictors[k].type === "number",
  );
  if (offset || !isPlain || terms.length !== predictors.length)
    throw new RangeError(
      "beside a model, a formula only lists numeric columns, as in y ~ log(dose)",
    );
}

function checkModel(first: unknown, { model, jacobian }: Options): void {
  if (jacobian !== undefined && (model === undefined || model instanceof Model))
    throw new TypeError(
      "jacobian is for a model that is a callback. Others have exact derivatives.",
    );
  if (model === undefined && typeof first !== "string")
    throw new TypeError(
      "a nonlinear fit needs a formula, or a model such as { model: logistic() }",
    );
  if (typeof model === "string")
    throw new TypeError(
      'an expression is given as a formula, as in fitNonlinear("y ~ a * x^b", { x, y }, …)',
    );
}

/** @internal The frame of a formula that is the curve, and has yet to learn anything. */
export function curveFrame(text: string, data: NamedData, options: Options): Frame {
  const started = Object.keys(readStart(options));
  const parameters = parametersOf(text, started, (name) => data.has(name));
  checkSpelling(text, parameters.slice(started.length), () => data.names());
  if (parameters.length === 0)
    throw new RangeError(`the model ${text} has no parameters: every name in it is a column`);
  return frameFor(text, data, options, isSelective(options), parameters, compileCurve);
}

/** @internal The options with any `model` as their basis, and always a `start`. */
export function withModel(first: unknown, options: Options, outputs: () => number): Options {
  const { model, jacobian, frame } = options;
  const start = readStart(options);
  checkModel(first, options);
  if (model === undefined) return { ...options, start };
  if (frame) checkPlain((frame as Frame).formula);
  if (model instanceof Model) return { ...options, start, basis: model.basis };
  const started = Object.keys(start);
  if (started.length === 0)
    throw new TypeError(
      "a model that is a callback needs start, with a value for each parameter. A ready-made one is called, as in logistic().",
    );
  const q = outputs();
  return { ...options, start, basis: callback(model, jacobian, started, q > 1 ? q : undefined) };
}

/** @internal The arguments as those of a call on (x, y), with the curve as its basis, and always a `start`. */
export function translateCurve(
  first: unknown,
  second: unknown,
  options: Options,
): [unknown, unknown, Options] {
  const data = typeof first === "string" && options.model === undefined && new NamedData(second);
  const [x, y, given] = data
    ? readWith(taught(curveFrame(first, data, options), data), data, options)
    : translate(first, second, options);
  return [x, y, withModel(first, given, () => readTable("y", y).cols)];
}

function solverFor(strategy: Strategy): Plan["solver"] {
  const { criterion } = strategy;
  if (!criterion) return undefined;
  const solve = criterion.solveCurve?.bind(criterion);
  if (!solve) {
    throw new TypeError(
      `${criterion.option} ${criterion.description.name}() cannot be combined with a nonlinear model. Use huber() or bisquare().`,
    );
  }
  return function* (design, rows, plan) {
    return yield* solve(yield* Refits.of(design, rows, plan), rows, strategy);
  };
}

/** @internal */
export function readPlan(
  options: Options,
  { design, batch, strategy }: { design: Design; batch?: Batch; strategy: Strategy },
  data: unknown,
): Plan {
  const { model, maxIterations = 1000, onIteration } = options;
  const { terms, sources, specification } = design;
  if (design.coupling.kind === "metric")
    throw new RangeError("metric is for several outputs. For one, give weights.");
  if (onIteration !== undefined) checkFunction("onIteration", onIteration);
  const { lower, upper } = readBounds(options.bounds, terms);
  const given = readStart(options);
  for (const [name, value] of Object.entries(given)) {
    if (!Number.isFinite(value))
      throw new RangeError(`start must be a finite number for ${show(name)}, got ${show(value)}`);
  }
  const start = (readByName("start", given, terms, NaN) as number[]).map((value, k) =>
    lower[k] === upper[k] ? lower[k] : value,
  );

  const { expressions } = curveOf(design);
  const inputs = (keep: (k: number) => boolean): number[] =>
    [...terms.keys()].filter(keep).map((k) => sources.length + k);
  const unstarted = model === undefined ? inputs((k) => Number.isNaN(start[k])) : [];
  if (expressions && unstarted.length > 0) {
    const names = new Map(unstarted.map((k) => [k, terms[k - sources.length]]));
    const text = (specification.frame as Frame).recipe.text;
    checkStartable(text, expressions, names, () => new NamedData(data).names());
  }
  const others = inputs((k) => lower[k] < upper[k] && !unstarted.includes(sources.length + k));
  return {
    start,
    lower,
    upper,
    fixed: [...terms.keys()].filter((k) => lower[k] === upper[k]),
    linear: expressions
      ? linearAmong(expressions, [...unstarted, ...others])
          .map((k) => k - sources.length)
          .sort((a, b) => a - b)
      : [],
    recipe: model instanceof Model ? model.recipe : undefined,
    maxIterations: checkInteger("maxIterations", maxIterations, 1),
    onIteration: onIteration as Plan["onIteration"],
    estimator: strategy.estimator,
    solver: solverFor(strategy),
    label: (row) => `row ${batch?.x.origin(row) ?? row} of ${batch?.x.name ?? "the data"}`,
  };
}
