// The steps of a tape: out = operation(a, b, c), entry by entry. NaN stands for R's NA.
//
// An operand's step is 16 bytes, or 0 for a pair that holds a constant twice. Operands that an operation
// ignores must still be readable. All kernels work on whole pairs, and so one entry past an odd end.

import { Elementary } from "./elementary";

/** In the order of CODES in bindings/core/expression/elementwise.ts. */
enum Code {
  Add,
  Subtract,
  Multiply,
  StrongProduct,
  Divide,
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

/** The operations that most of the time goes to. Given a constant code, the choice is compiled away. */
class Hot {
  @inline
  static of(code: Code, x: v128, y: v128): v128 {
    if (code == Code.Add) return f64x2.add(x, y);
    if (code == Code.Subtract) return f64x2.sub(x, y);
    if (code == Code.Multiply) return f64x2.mul(x, y);
    if (code == Code.StrongProduct) {
      const zero = f64x2.splat(0);
      return v128.and(f64x2.mul(x, y), v128.and(f64x2.ne(x, zero), f64x2.ne(y, zero)));
    }
    if (code == Code.Divide) return f64x2.div(x, y);
    if (code == Code.Exp) return Elementary.exp(x, f64x2.splat(-0.0));
    if (code == Code.Log) return Elementary.log(x);
    return code == Code.Power ? Elementary.power(x, y) : Elementary.sine(x, y);
  }

  /** Returns whether an elementary function declined any entry. */
  @inline
  static loop(
    code: Code,
    end: usize,
    out: usize,
    a: usize,
    aStep: usize,
    b: usize,
    bStep: usize,
  ): bool {
    let declined = 0;
    for (; out < end; out += 16, a += aStep, b += bStep) {
      const z = Hot.of(code, v128.load(a), v128.load(b));
      v128.store(out, z);
      if (code >= Code.Exp) declined |= i64x2.bitmask(f64x2.ne(z, z));
    }
    return declined != 0;
  }
}

/** The phases of the sine and of the cosine. */
const PHASES = memory.data<f64>([0, 0, 0.5, 0.5]);

function arithmetic(
  code: i32,
  rows: usize,
  out: usize,
  a: usize,
  aStep: usize,
  b: usize,
  bStep: usize,
): void {
  const end = out + rows * 8;
  if (code == Code.Add) Hot.loop(Code.Add, end, out, a, aStep, b, bStep);
  else if (code == Code.Subtract) Hot.loop(Code.Subtract, end, out, a, aStep, b, bStep);
  else if (code == Code.Multiply) Hot.loop(Code.Multiply, end, out, a, aStep, b, bStep);
  else if (code == Code.Divide) Hot.loop(Code.Divide, end, out, a, aStep, b, bStep);
  else Hot.loop(Code.StrongProduct, end, out, a, aStep, b, bStep);
}

/** Returns whether it left some entries NaN for the caller to work out: see elementary.ts. */
function elementary(
  code: i32,
  rows: usize,
  out: usize,
  a: usize,
  aStep: usize,
  b: usize,
  bStep: usize,
): bool {
  const end = out + rows * 8;
  if (code == Code.Exp) return Hot.loop(Code.Exp, end, out, a, aStep, b, bStep);
  if (code == Code.Log) return Hot.loop(Code.Log, end, out, a, aStep, b, bStep);
  if (code == Code.Power) return Hot.loop(Code.Power, end, out, a, aStep, b, bStep);
  return Hot.loop(Code.Sin, end, out, a, aStep, PHASES + 16 * (code - Code.Sin), 0);
}

/** The other operations share one loop, which saves bytes. */
function elementwise(
  code: i32,
  rows: usize,
  out: usize,
  a: usize,
  aStep: usize,
  b: usize,
  bStep: usize,
  c: usize,
  cStep: usize,
): void {
  const zero = f64x2.splat(0);
  for (const end = out + rows * 8; out < end; out += 16, a += aStep, b += bStep) {
    const x = v128.load(a);
    const y = v128.load(b);
    let z: v128;
    // prettier-ignore
    switch (code) {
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
      default: z = f64x2.nearest(x);
    }
    v128.store(out, z);
  }
}

/** An instruction is its code, and then an address and a step for its result and for each of three operands. */
const INSTRUCTION_BYTES: usize = 36;

/**
 * Carries out the instructions from `at` to `end`. It stops at one that the caller must finish, and returns
 * its address: one with a negative code, or one that declined some entries.
 */
export function runTape(at: usize, end: usize, rows: usize): usize {
  for (; at < end; at += INSTRUCTION_BYTES) {
    const code = load<i32>(at);
    const out = load<usize>(at, 4);
    const n = load<usize>(at, 8) ? rows : 2;
    const a = load<usize>(at, 12);
    const aStep = load<usize>(at, 16);
    const b = load<usize>(at, 20);
    const bStep = load<usize>(at, 24);
    if (code < 0) break;
    if (code <= Code.Divide) arithmetic(code, n, out, a, aStep, b, bStep);
    else if (code < Code.Exp)
      elementwise(code, n, out, a, aStep, b, bStep, load<usize>(at, 28), load<usize>(at, 32));
    else if (elementary(code, n, out, a, aStep, b, bStep)) break;
  }
  return at;
}
