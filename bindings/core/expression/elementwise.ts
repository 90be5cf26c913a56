// One operation on vectors in the workspace. A kernel does the common ones. `Math` does the rest, and the
// entries that a kernel declines: see assembly/expression/elementary.ts.

import { expressionKernels } from "../generated/extensions.js";
import { heap } from "../workspace.js";
import type { Operator } from "./expression.js";

/** The operators of each kernel, in the order of `Code` in assembly/expression/elementwise.ts. */
// prettier-ignore
const KERNELS = {
  arithmetic: ["add", "subtract", "multiply", "divide"],
  elementwise: [
    "negate", "less", "lessEqual", "equal", "notEqual", "and", "or", "not", "ifelse", "pmin", "pmax", "isNaN",
    "abs", "sqrt", "floor", "ceiling", "trunc", "round",
  ],
  elementary: ["exp", "log", "power", "sin", "cos"],
};

const NAMES = ["arithmetic", "elementwise", "elementary"] as const;
const CODES = /* @__PURE__ */ NAMES.flatMap((name) => KERNELS[name]);

type Scalar = (x: number, y: number) => number;

/** Whether x % y, which has the sign of x, must be moved by y to have the sign of y. */
const wraps = (x: number, y: number): boolean => (x % y) * Math.sign(y) < 0;

/** Where R differs from JavaScript. */
const SCALARS: Partial<Record<Operator, Scalar>> = {
  power(x, y) {
    if (Number.isNaN(x + 0 * Math.sign(y)) || (x < 0 && !Number.isInteger(y))) return NaN;
    return x === 1 ? 1 : (x + 0) ** y;
  },
  modulo: (x, y) => (x % y) + (wraps(x, y) ? y : 0),
  quotient: (x, y) =>
    Number.isNaN(x % y) ? x / y : Math.round((x - (x % y)) / y) - Number(wraps(x, y)),
};

/** A vector, whose pairs are 16 bytes apart, or with a step of 0 a pair that holds a constant twice. */
export interface Operand {
  at: number;
  readonly step: number;
}

/** It may write one entry past an odd end. `out` must differ from the operands. */
export type Elementwise = (rows: number, out: number, a: Operand, b?: Operand, c?: Operand) => void;

export function elementwise(op: Operator): Elementwise {
  const code = CODES.indexOf(op);
  const name = NAMES.find((name) => KERNELS[name].includes(op));
  const scalar = SCALARS[op] ?? (Math[op as keyof Math] as Scalar);
  return (rows, out, a, b = a, c = a) => {
    if (
      name &&
      !expressionKernels()[name](code, rows, out, a.at, a.step, b.at, b.step, c.at, c.step)
    )
      return;
    const memory = heap;
    const entry = ({ at, step }: Operand, i: number): number => memory[(at + (i * step) / 2) >>> 3];
    for (let i = 0, to = out >>> 3; i < rows; i++, to++)
      if (!name || Number.isNaN(memory[to])) memory[to] = scalar(entry(a, i), entry(b, i));
  };
}
