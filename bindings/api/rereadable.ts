// From options to a solution, for data that can be read again, wherever they are.

import { type Kind, NamedData } from "../data/named.js";
import type { Design } from "../design/design.js";
import type { Frame } from "../design/formula/frame.js";
import { Learner, type Tallies } from "../design/formula/learn.js";
import type { Task } from "../passes/pass.js";
import { fitSource, NO_SOURCE, type Setting, type Source } from "../runtime/streams/source.js";
import { methodOf } from "../runtime/streams/state.js";
import type { Solution } from "../solvers/linear/solution.js";
import { fitRows } from "../solvers/linear/solve.js";
import { fitCurve } from "../solvers/nonlinear/solve.js";
import { ACCUMULATOR_OPTIONS, readOutputs } from "./accumulator.js";
import {
  checkOutputs,
  CRITERION_OPTIONS,
  type CriterionOptions,
  readCriterion,
} from "./criteria.js";
import {
  CURVE_OPTIONS,
  curveFrame,
  type CurveOptions,
  isNonlinear,
  readPlan,
  withModel,
} from "./curves.js";
import { frameFor, isSelective } from "./formula.js";
import { readSpecification, readStrategy } from "./options.js";
import { withStreamedClusters } from "./standard-errors.js";
import { StreamedFormula } from "./streamed-formula.js";

type Options = Record<string, unknown>;

/** What only data that can be read again allow. */
export interface IterativeOptions
  extends
    CriterionOptions,
    Pick<CurveOptions, "start" | "model" | "jacobian" | "maxIterations" | "onIteration"> {}

/** @internal The options that go with these. */
export function rereadingOptions(options: unknown): string[] {
  if (!isNonlinear(options)) return [...ACCUMULATOR_OPTIONS, ...CRITERION_OPTIONS];
  const withRows = ["weightBlocks", "covariances"];
  return [...CURVE_OPTIONS.filter((key) => !withRows.includes(key)), "formula", "outputs"];
}

/** @internal Each column and what it holds. That is null if it has no value, or the formula does not read it. */
export type Kinds = readonly (readonly [name: string, kind: Kind | null])[];

/** @internal Each call that returns a promise reads them from their start. */
export interface Rereadable {
  /** Null if there are no rows. */
  kinds(formula: string): Promise<Kinds | null>;
  learn(frame: Frame): Promise<Tallies>;
  /** @param naming Beside a formula, the options that say how a batch is read. */
  under(setting: Setting, naming: Options): Source;
}

/** A row with such columns, which is all that compiling a formula needs. */
function specimenOf(kinds: Kinds): object {
  const examples = { number: 0, date: new Date(0), string: "", boolean: false };
  return Object.fromEntries(kinds.map(([name, kind]) => [name, [examples[kind ?? "number"]]]));
}

async function learnedFrame(
  data: Rereadable,
  text: string,
  options: Options,
): Promise<{ frame: Frame; specimen: object }> {
  const kinds = await data.kinds(text);
  if (!kinds) throw new RangeError(NO_SOURCE);
  const specimen = specimenOf(kinds);
  let frame =
    isNonlinear(options) && options.model === undefined
      ? curveFrame(text, new NamedData(specimen), options)
      : frameFor(text, new NamedData(specimen), options, isSelective(options));
  while (frame.lowering.lessons.size > 0)
    frame = new Learner(frame).finish(await data.learn(frame));
  return { frame, specimen };
}

/** @internal */
export async function fitRereadable(data: Rereadable, given: Options): Promise<Solution> {
  if (given.halfLife !== undefined)
    throw new TypeError(
      "halfLife needs the batches themselves, and not a function that gives them",
    );
  const formula = StreamedFormula.of(given);
  const [criterion, nonlinear, outputs] = [
    readCriterion(given),
    isNonlinear(given),
    readOutputs(given),
  ];
  const classical = withStreamedClusters(given, readStrategy(given));
  const { frame, specimen } = formula ? await learnedFrame(data, formula.text, given) : {};

  const options = nonlinear
    ? withModel(
        formula?.text,
        { ...given, frame },
        () => outputs ?? frame?.formula.responses.length ?? 1,
      )
    : { ...given, frame };
  const specification = readSpecification(options);
  const { family } = given;
  const strategy = { ...classical, criterion, offset: Boolean(family && frame?.formula.offset) };
  const setting = {
    specification: criterion ? { ...specification, stacked: true } : specification,
    method: criterion || nonlinear ? null : methodOf(strategy),
    outputs,
    clusters: strategy.estimator?.kind === "cluster" ? strategy.estimator.names : [],
  };
  const solver = (design: Design, rows: number): Task<Solution> => {
    if (criterion) checkOutputs(criterion, design.coupling.kind === "stacked", design.outputs);
    return nonlinear
      ? fitCurve(design, rows, readPlan(options, { design, strategy }, specimen))
      : fitRows(design, rows, strategy, { sampling: false });
  };
  const naming = { ...formula?.naming, family: family && true };
  return fitSource(data.under(setting, naming), strategy, solver);
}
