import type { Design } from "../design/design.js";

/** A statistic: one number, or one for each output. */
export type Statistic = number | Float64Array;

/** @internal Values for each sum of squares, in the form that a model's statistics take. */
export function asStatistic<S extends Statistic>(design: Design, values: ArrayLike<number>): S {
  const single = design.layout.plain || design.coupling.kind !== "separate";
  return (single ? values[0] : Float64Array.from(values)) as S;
}
