import { heap } from "../core/workspace.js";
import type { Pass } from "./pass.js";

/** Where most values of an input of an equation lie. */
export interface Fence {
  readonly equation: number;
  readonly input: number;
  readonly centre: number;
  readonly radius: number;
}

/**
 * A stage that gives Mallows's weights: a row that lies z > 1 radii out has its residual divided by z². Its pull on
 * a fit of absolute values, which would grow as z, then fades as 1/z.
 */
export const mallowsPass: Pass<{ readonly fences: readonly Fence[] }, null> = {
  name: "mallows",

  start(reader, { fences }) {
    const weights = reader.ownWeights().at >>> 3;
    return {
      visit(rows) {
        for (const { equation, input, centre, radius } of fences) {
          const [memory, x] = [heap, reader.inputs[equation][input] >>> 3];
          for (let i = 0; i < rows; i++) {
            const share = radius / Math.abs(memory[x + i] - centre);
            if (share < 1) memory[weights + i] *= share * share * share * share;
          }
        }
      },
      finish: () => null,
    };
  },

  merge: () => null,
};
