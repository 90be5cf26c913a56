// Curves in one predictor that find their own start.

import type { Basis } from "../bases/basis.js";
import type { Box } from "./curve.js";
import { symbolic } from "./symbolic.js";

/** The rows that carry weight, or a sample of them, in the order of the data. */
export interface Scatterplot {
  readonly x: Float64Array;
  readonly y: Float64Array;
  /** Null if they are all alike. */
  readonly weights: Float64Array | null;
}

export interface Recipe {
  /** In `x` and the parameters. */
  readonly expression: string;
  readonly parameters: readonly string[];
  /** A parameter that is held where it starts: the x that the others refer to. */
  readonly origin?: string;
  /**
   * Starts to try in turn, until one converges. They agree with whatever the caller has given, which is NaN
   * elsewhere. A parameter that enters linearly may be NaN, and is then solved for. They need not lie in the box.
   */
  starts(points: Scatterplot, given: readonly number[], box: Box): Iterable<number[]>;
  /** The customary one of the sets of parameters that give this same curve. */
  canonical?(parameters: readonly number[]): readonly number[];
}

/** The position of the origin among the parameters, or −1. */
export const originOf = (recipe?: Recipe): number =>
  recipe?.origin ? recipe.parameters.indexOf(recipe.origin) : -1;

/** A model such as `logistic()`. It holds no data, and can be reused freely. */
export class Model {
  /** The model in `x` and its parameters. */
  readonly expression: string;
  readonly parameters: readonly string[];
  /** @internal */
  readonly basis: Basis;

  /** @internal */
  constructor(readonly recipe: Recipe) {
    ({ expression: this.expression, parameters: this.parameters } = recipe);
    const { expression, parameters } = recipe;
    this.basis = symbolic({ name: "curve", parameters, inputs: ["x"], expressions: [expression] });
  }
}
