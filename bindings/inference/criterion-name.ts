import type { Criterion } from "../solvers/reweighted/criterion.js";

/** Such as `huber(1.345)` or `binomial(logit)`. It tells any two apart. */
export function criterionName(criterion: Criterion | undefined): string {
  if (!criterion) return "least squares";
  const { name, ...argument } = criterion.description;
  return `${name}(${Object.values(argument).join()})`;
}
