// Working columns in a shape that can be written down. Each is a product of columns of some *families*,
// which are functions of one predictor. A family has one or more *forms*, which spell its columns as
// combinations of *atoms*, such as x^2 or cos(2*pi*x).

import type { DoubleDouble } from "../../core/double-double.js";
import { apply, equals, type Expression, number } from "../../core/expression/expression.js";

export interface Atom {
  readonly expression: Expression;
  /** How large it gets on the data, or its rounding error in roundoffs if that is more. NaN if unknown. */
  readonly size: number;
}

/** Null stands for the atom 1. */
export type Series = readonly (readonly [atom: Atom | null, multiple: DoubleDouble])[];

export interface Piece {
  /** Where it takes over from the piece before. */
  readonly from?: number;
  /** The columns that are not zero on it. */
  readonly columns: ReadonlyMap<number, Series>;
  /** For Newton's form: each atom, with the factor that leads to it from the one before. */
  readonly chain?: readonly (readonly [atom: Atom, factor: Expression])[];
}

export type Form = readonly Piece[];

export interface Family {
  readonly x: Expression;
  /** The plainest first. The last is about as accurate as the working columns are. */
  readonly forms: readonly Form[];
  /** Of its columns on the data. NaN if unknown. */
  readonly size: number;
  /** Whether only a few of them count on any row. */
  readonly local: boolean;
}

export interface Column {
  readonly family: Family;
  readonly index: number;
}

/** Of their product. */
export function sizeOf(columns: readonly Column[]): number {
  return columns.reduce((size, { family }) => size * family.size, 1);
}

/** Coefficients are kept within 2 to this power of 1, so that their products stay in range. */
export const MAX_EXPONENT = 100;

/** The number with the fewest digits that lies within some distance of a value. */
export function shortest(value: number, tolerance: number): number {
  if (Math.abs(value) <= tolerance) return 0;
  for (let digits = 1; digits < 17; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.abs(rounded - value) <= tolerance) return rounded;
  }
  return value;
}

export function about(x: Expression, origin: number, unit?: Expression): Expression {
  const distance = product(number(Math.abs(origin)), unit ?? number(1));
  return origin === 0 ? x : apply(origin < 0 ? "add" : "subtract", x, distance);
}

export function quotient(a: Expression, divisor: number): Expression {
  return divisor === 1 ? a : apply("divide", a, number(divisor));
}

/** From left to right, without any factor of 1. */
export function product(...factors: readonly Expression[]): Expression {
  const [first = number(1), ...rest] = factors.filter((e) => !equals(e, 1));
  return rest.reduce((left, right) => apply("multiply", left, right), first);
}
