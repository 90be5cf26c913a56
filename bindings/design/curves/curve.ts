// Models that are not linear in their parameters. Near an estimate each is a linear model, whose terms are its
// derivatives there, and so it enters a design as one more basis.

import type { Vector } from "../../core/blas.js";
import type { Expression } from "../../core/expression/expression.js";
import type { Panel } from "../../core/panel.js";
import { Basis } from "../bases/basis.js";
import type { Part, Predictor } from "../bases/terms.js";
import type { Inputs } from "../preconditioning/working-basis.js";
import type { Description } from "../schema.js";
import { Tangent } from "./tangent.js";

export type CurveDescription = Extract<Description, { name: "curve" }>;

/** Limits on the parameters, which may be infinite. Equal ones fix a parameter. */
export interface Box {
  readonly lower: readonly number[];
  readonly upper: readonly number[];
}

/** The parameters, with all else that evaluating a curve there depends on. */
export interface Place {
  readonly parameters: readonly number[];
  /** The parameters that are not fitted. Their derivatives need not exist, and are given as zero. */
  readonly fixed?: readonly number[];
  /** For derivatives by differences, the two offsets at which each parameter is sampled. */
  readonly offsets?: readonly number[];
  /** For code, a mean of x and then its values there, by which to know it again. */
  readonly witness?: readonly number[];
}

export type Calibration = (parameters: readonly number[]) => Place;

/** Evaluates so many rows of the columns on which it was loaded. */
export type Evaluator = (rows: number, place: Place) => void;

/** f(x; θ), with a value for each output. */
export interface Curve {
  /** The relative error of its derivatives. */
  readonly precision: number;
  /** For each output, unless it is code. Its inputs are the columns of x and then the parameters. */
  readonly expressions?: readonly Expression[];
  /** Prepares to write an output's values and their derivatives in the parameters. It allocates. */
  load(
    output: number,
    inputs: Inputs,
    values: Vector,
    jacobian: Panel,
    fixed?: Place["fixed"],
  ): Evaluator;
  /** Writes an output's values alone, or their derivative by some of the inputs. */
  evaluate(
    output: number,
    rows: number,
    inputs: Inputs,
    place: Place,
    by: readonly number[],
    out: Vector,
  ): void;
  /** For code: the place that was stored, unless this is other code than was fitted. */
  recognise?(place: Place): Place;
  /** For code: a function that finds the best way to take derivatives, by trial on some rows. */
  readonly calibrator?: (x: readonly Float64Array[], box: Box) => Calibration;
}

/** @param bind Gives the curve for these columns of x, or refuses them. */
export function curveBasis(
  description: CurveDescription,
  bind: (predictors: readonly Predictor[]) => Curve,
): Basis {
  const { parameters: terms, outputs } = description;
  return new Basis(outputs ? "vector" : "scalar", description, (predictors, context) => {
    if (!outputs && context.outputs.length > 1) {
      throw new RangeError(
        `y has ${context.outputs.length} columns, but the model gives one value for each row`,
      );
    }
    const curve = bind(predictors);
    const unplaced = (): never => {
      throw new TypeError("a nonlinear model needs fitNonlinear()");
    };
    const parts = context.outputs.map((_, output): Part => ({
      size: terms.length,
      inputs: predictors,
      constant: -1,
      curve,
      workingBasis: unplaced,
      adapt: unplaced,
      restore: (saved) => Tangent.restore(saved, curve, output, terms.length),
    }));
    return { terms, groups: [parts] };
  });
}
