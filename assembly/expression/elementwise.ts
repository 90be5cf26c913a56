// One step of a tape: an operation on vectors, entry by entry. NaN stands for R's NA.

import { Elementary } from "./elementary";

/** In the order of KERNEL_OPERATORS in bindings/core/expression/elementwise.ts. */
enum Code {
  Add,
  Subtract,
  Multiply,
  Divide,
  Negate,
  Less,
  LessEqual,
  Equal,
  NotEqual,
  And,
  Or,
  Not,
  IfElse,
  Min,
  Max,
  IsNaN,
  Abs,
  Sqrt,
  Floor,
  Ceiling,
  Trunc,
  Round,
  Exp,
  Log,
  Power,
  Sin,
  Cos,
}

class Logic {
  /** 1 where a mask is set, and 0 elsewhere. */
  @inline
  static of(mask: v128): v128 {
    return v128.and(mask, f64x2.splat(1));
  }

  /** The same, but NaN if either operand is. */
  @inline
  static given(x: v128, y: v128, mask: v128): v128 {
    return v128.or(Logic.of(mask), v128.or(f64x2.ne(x, x), f64x2.ne(y, y)));
  }
}

/**
 * out = operation(a, b, c), and returns whether any of that is NaN.
 *
 * Layout  An operand's step is 16 bytes, or 0 for a pair that holds a constant twice. Those that the
 *         operation ignores must be readable. Works on whole pairs, so one entry past an odd end.
 */
export function elementwise(
  code: i32,
  rows: usize,
  out: usize,
  a: usize,
  aStep: usize,
  b: usize,
  bStep: usize,
  c: usize,
  cStep: usize,
): bool {
  const zero = f64x2.splat(0);
  let missing = zero;
  for (const end = out + rows * 8; out < end; out += 16, a += aStep, b += bStep) {
    const x = v128.load(a);
    const y = v128.load(b);
    let z: v128;
    // prettier-ignore
    switch (code) {
      case Code.Add: z = f64x2.add(x, y); break;
      case Code.Subtract: z = f64x2.sub(x, y); break;
      case Code.Multiply: z = f64x2.mul(x, y); break;
      case Code.Divide: z = f64x2.div(x, y); break;
      case Code.Negate: z = f64x2.neg(x); break;
      case Code.Less: z = Logic.given(x, y, f64x2.lt(x, y)); break;
      case Code.LessEqual: z = Logic.given(x, y, f64x2.le(x, y)); break;
      case Code.Equal: z = Logic.given(x, y, f64x2.eq(x, y)); break;
      case Code.NotEqual: z = Logic.given(x, y, f64x2.ne(x, y)); break;
      case Code.And:
        z = v128.and(Logic.given(x, y, f64x2.eq(x, x)), v128.and(f64x2.ne(x, zero), f64x2.ne(y, zero)));
        break;
      case Code.Or:
        z = v128.or(f64x2.gt(f64x2.abs(x), zero), f64x2.gt(f64x2.abs(y), zero));
        z = v128.bitselect(f64x2.splat(1), Logic.given(x, y, zero), z);
        break;
      case Code.Not: z = Logic.given(x, x, f64x2.eq(x, zero)); break;
      case Code.IfElse:
        z = v128.or(v128.bitselect(v128.load(c), y, f64x2.eq(x, zero)), f64x2.ne(x, x));
        c += cStep;
        break;
      case Code.Min: z = f64x2.min(x, y); break;
      case Code.Max: z = f64x2.max(x, y); break;
      case Code.IsNaN: z = Logic.of(f64x2.ne(x, x)); break;
      case Code.Abs: z = f64x2.abs(x); break;
      case Code.Sqrt: z = f64x2.sqrt(x); break;
      case Code.Floor: z = f64x2.floor(x); break;
      case Code.Ceiling: z = f64x2.ceil(x); break;
      case Code.Trunc: z = f64x2.trunc(x); break;
      case Code.Round: z = f64x2.nearest(x); break;
      case Code.Exp: z = Elementary.exp(x, f64x2.splat(-0.0)); break;
      case Code.Log: z = Elementary.log(x); break;
      case Code.Power: z = Elementary.power(x, y); break;
      default: z = Elementary.sine(x, f64x2.splat(code == Code.Cos ? 0.5 : 0));
    }
    v128.store(out, z);
    missing = v128.or(missing, f64x2.ne(z, z));
  }
  return v128.any_true(missing);
}
