// Functions cannot be compared or stored, but what they do to a few made-up rows can. That catches
// callbacks that differ throughout, though not those that differ only somewhere.

import { tabulate } from "../numbers.js";
import type { Model } from "./model.js";

/** None is an integer, so that a callback which looks rows up in a table gives nothing. */
const PROBES = [0.3719, -2.2837, 1903.617];

/** What the callbacks give for each made-up row, with NaN where they throw. */
export function fingerprint(model: Model): number[] {
  return [...model.callbacks.keys()].flatMap((callback) =>
    PROBES.flatMap((probe) => {
      const x = tabulate(callback.reads.length, (k) => Float64Array.of(probe * (1 + k / 7.3)));
      const out = tabulate(callback.width, () => new Float64Array(1));
      try {
        callback.evaluate(x, out, 1);
        return out.map(([value]) => value);
      } catch {
        return out.map(() => NaN);
      }
    }),
  );
}

/** Whether a model's callbacks clearly differ from those that left this fingerprint. */
export function contradicts(model: Model, other: ArrayLike<number>): boolean {
  // Runtimes differ in the last digits of functions such as Math.sin.
  return fingerprint(model).some(
    (value, k) => Math.abs(value - other[k]) > 1e-6 * Math.abs(value) + 1e-12,
  );
}
