import type { Column, Data, DataFrame, Matrix, Predictors } from "../data/types.js";
import type { FormulaOptions, Pooling, Separate } from "./options.js";

/** Options may be left out if none of them is required. */
type Trailing<Options> = object extends Options ? [options?: Options] : [options: Options];

/**
 * A call on (x, y). Its result is `Single` where each statistic is a number, `Several` where separate
 * outputs each have their own, and `Either` where the types do not tell.
 */
export interface ColumnOverloads<Options, Single, Several, Either> {
  (x: Predictors, y: Column, ...options: Trailing<Options>): Single;
  (x: Predictors, y: Data, options: Options & Pooling): Single;
  (x: Predictors, y: Matrix, ...options: Trailing<Options & Separate>): Several;
  (x: Predictors, y: Data, ...options: Trailing<Options>): Either;
}

/** The same, or on (formula, data). */
export interface Overloads<Options, Single, Several, Either> extends ColumnOverloads<
  Options,
  Single,
  Several,
  Either
> {
  (formula: `cbind(${string}`, data: DataFrame, options: FormulaOptions<Options> & Pooling): Single;
  (
    formula: `cbind(${string}`,
    data: DataFrame,
    ...options: Trailing<FormulaOptions<Options>>
  ): Several;
  (formula: string, data: DataFrame, ...options: Trailing<FormulaOptions<Options>>): Single;
}
