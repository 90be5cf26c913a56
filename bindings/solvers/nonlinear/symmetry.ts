// Many models give one curve for several sets of parameters: a width may have either sign, and like terms may trade
// places. Which of them a search reaches is an accident of its path, so the one most like the start is reported.

import { Iterate, iterateAt, refreshed } from "./iterate.js";
import { isInside, type Minimum, nonlinearOf, type Problem, type Search } from "./point.js";

/** Past so many parameters, there are too many pairs to try. */
const MAX_PARAMETERS = 8;

/** The parameters with signs or an order that the search has changed put back. */
function* images(
  found: readonly number[],
  start: readonly number[],
  nonlinear: readonly number[],
): Generator<number[]> {
  const flipped = nonlinear.filter((j) => found[j] * start[j] < 0);
  const negated = (own: readonly number[]): number[] =>
    found.map((value, j) => (own.includes(j) ? -value : value));
  for (const j of flipped) yield negated([j]);
  if (flipped.length > 1) yield negated(flipped);
  for (const j of nonlinear.length <= MAX_PARAMETERS ? nonlinear : []) {
    for (const k of nonlinear) {
      if (start[j] < start[k] && found[j] > found[k])
        yield found.map((value, i) => (i === j ? found[k] : i === k ? found[j] : value));
    }
  }
}

/** A point that is as good as the minimum and nearer to the start, if one is found. */
export function* mirrorImage(
  { parameters, point }: Minimum,
  start: readonly number[],
  problem: Problem,
): Search<Iterate | null> {
  for (const image of images(parameters, start, nonlinearOf(problem))) {
    const there = isInside(image, problem) && (yield* iterateAt(image, problem));
    if (!there) continue;
    const here = new Iterate(point, problem);
    const fresh =
      there.squares < 2 * here.squares + there.resolution
        ? yield* refreshed(there, problem)
        : there;
    if (Math.abs(fresh.squares - here.squares) <= here.resolution + here.step.offset ** 2)
      return fresh;
  }
  return null;
}
