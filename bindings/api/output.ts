import { count, list, show } from "../core/errors.js";
import type { Design } from "../design/design.js";

export interface OutputOption {
  /** Which column of y, by name or zero-based position. It is needed if there are several. */
  readonly output?: string | number;
}

/** @internal The position of the output that a call is about. */
export function readOutput(call: string, { outputNames: names }: Design, output: unknown): number {
  if (output === undefined) {
    if (names.length === 1) return 0;
    throw new TypeError(
      `the model has ${count(names.length, "output")}, so ${call} needs { output }: one of ${list(names)}`,
    );
  }
  const position = names.findIndex((name, k) => output === name || output === k);
  if (position >= 0) return position;
  throw new RangeError(`output must be one of ${list(names)} or its position, got ${show(output)}`);
}
