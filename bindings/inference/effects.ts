import type { Solution } from "../solvers/linear/solution.js";

/** @internal For what needs the variances of the effects, which are never computed. */
export function refuseAbsorbed(what: string, { absorbed }: Solution): void {
  if (absorbed) {
    throw new TypeError(
      `${what} cannot be combined with absorb, since it needs the effects' own variances. ` +
        "Make the factors terms of the model.",
    );
  }
}
