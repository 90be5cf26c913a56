// What a basis becomes once the data's columns are known.

import type { SourceColumn } from "../../data/selection.js";
import type { Level } from "../../data/types.js";
import type { Curve } from "../curves/curve.js";
import { type Constant, Shifted } from "../preconditioning/shifted.js";
import type { WorkingBasisFactory } from "../preconditioning/working-basis.js";
import type { Sparsity } from "../sparsity.js";

/** A column of x, as a basis is offered it. */
export interface Predictor {
  readonly name: string;
  readonly column: number;
  /** The levels seen in it so far, if a basis is discovering them. */
  readonly seen?: readonly Level[];
  /** Those of them that have been the reference. */
  readonly formerReferences?: readonly Level[];
}

/** The caller's code, as a function from some columns of a tile of x to `width` further columns. */
export interface Callback {
  readonly reads: readonly Predictor[];
  readonly width: number;
  evaluate(x: Float64Array[], out: Float64Array[], rows: number): void;
  /** What to call one of those columns in a message. */
  label(column: number): string;
}

/** A column that terms are computed from: one of x, or one of a callback's. */
export interface Input extends SourceColumn {
  readonly callback?: Callback;
  /** What the terms depend on, of this column over all the rows. */
  readonly learns?: "range" | "quantiles";
  /** If that makes it impossible to read the rows only once, what to say. */
  readonly unstreamable?: string;
  /** Whether a level that is yet to be seen may become its reference. */
  readonly floating?: boolean;
}

/** The terms of one output: `size` functions of some inputs. */
export interface Part extends WorkingBasisFactory {
  readonly size: number;
  readonly inputs: readonly Input[];
  /** Which working column is all ones whatever the data, or −1. */
  readonly constant: number;
  /** Whether its terms are its inputs, after a constant if one is added. */
  readonly identity?: boolean;
  /** Absent if they are dense. */
  readonly sparsity?: Sparsity;
  /** For a formula, how many of them each of its terms has. */
  readonly sizes?: readonly number[];
  /** Pairs of terms whose coefficients must be in this order, where −1 stands for zero. */
  readonly order?: readonly (readonly [lesser: number, greater: number])[];
  /** Present if its terms are the derivatives of a nonlinear model. */
  readonly curve?: Curve;
}

export interface Terms {
  readonly terms: readonly string[];
  /** One part for a scalar basis, otherwise one for each output. The parts of a group multiply the same coefficients. */
  readonly groups: readonly (readonly Part[])[];
}

export const INTERCEPT = "(Intercept)";

export function callbackInputs(callback: Callback): Input[] {
  return Array.from({ length: callback.width }, (_, column) => ({ callback, column }));
}

/** A part whose terms are its inputs. */
export function identityPart(inputs: readonly Input[], kind: Constant): Part {
  const size = kind === "added" ? inputs.length + 1 : inputs.length;
  return {
    size,
    inputs,
    constant: kind === "added" ? 0 : -1,
    identity: true,
    workingBasis: (statistics) => Shifted.choose(statistics, kind),
    restore: (saved) => Shifted.restore(saved, size, kind),
    adapt: (same) => same,
  };
}

export function identityTerms(
  terms: readonly string[],
  inputs: readonly Input[],
  kind: Constant,
): Terms {
  return scalarTerms(kind === "added" ? [INTERCEPT, ...terms] : terms, identityPart(inputs, kind));
}

export function scalarTerms(terms: readonly string[], part: Part): Terms {
  return { terms, groups: [[part]] };
}

/** The predictor of a basis that takes exactly one. */
export function onlyPredictor(basis: string, predictors: readonly Predictor[]): Predictor {
  if (predictors.length === 1) return predictors[0];
  throw new RangeError(
    `${basis}() needs x to have 1 column, got ${predictors.length}. Pick one with on(column, ${basis}(…)).`,
  );
}
