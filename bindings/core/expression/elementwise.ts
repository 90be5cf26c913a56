// Operations on vectors in the workspace. A kernel does the common ones. `Math` does the rest, and the
// entries that a kernel declines: see assembly/expression/elementary.ts.

import { expressionKernels } from "../generated/extensions.js";
import { heap, integers } from "../workspace.js";
import type { Operator } from "./expression.js";

/** In the order of `Code` in assembly/expression/elementwise.ts. */
// prettier-ignore
const CODES = [
  "add", "subtract", "multiply", "strongProduct", "abs", "pmin", "pmax", "equal", "divide",
  "less", "lessEqual", "notEqual", "and", "or", "not", "ifelse", "isNaN",
  "sqrt", "floor", "ceiling", "trunc", "round",
  "exp", "log", "power", "sin", "cos",
];

/** An instruction is nine 32-bit words: see `Instruction` there. */
export const WORDS = 9;

/** Negative if no kernel does it. */
export const codeOf = (op: Operator): number => CODES.indexOf(op);

export type Scalar = (x: number, y: number) => number;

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

export const scalarOf = (op: Operator): Scalar => SCALARS[op] ?? (Math[op as keyof Math] as Scalar);

/** Carries out the instructions at an address, given what each does to single numbers. */
export function execute(first: number, scalars: readonly Scalar[], rows: number): void {
  const end = first + 4 * WORDS * scalars.length;
  for (let at = first; (at = expressionKernels().runTape(at, end, rows)) < end; at += 4 * WORDS) {
    const [memory, words, word] = [heap, integers, at >>> 2];
    const scalar = scalars[(at - first) / (4 * WORDS)];
    const everywhere = words[word] < 0;
    const entry = (operand: number, i: number): number =>
      memory[(words[word + operand] >>> 3) + (words[word + operand + 1] && i)];
    for (let i = 0, n = words[word + 2] ? rows : 2, to = words[word + 1] >>> 3; i < n; i++, to++)
      if (everywhere || Number.isNaN(memory[to])) memory[to] = scalar(entry(3, i), entry(5, i));
  }
}
