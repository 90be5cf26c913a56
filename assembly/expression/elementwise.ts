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
  Abs,
  Min,
  Max,
  Equal,
  Divide,
  Less,
  LessEqual,
  NotEqual,
  And,
  Or,
  Not,
  IfElse,
  IsNaN,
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

/** An instruction is its code, and then an address and a step for its result and for each of three operands. */
class Instruction {
  static readonly BYTES: usize = 36;

  /** Of the result, which is operand 0, or of another. */
  @inline
  static address(at: usize, operand: usize): usize {
    return load<usize>(at + 8 * operand, 4);
  }

  @inline
  static step(at: usize, operand: usize): usize {
    return load<usize>(at + 8 * operand, 8);
  }
}

/** The operations that most of the time goes to. Given a constant code, the choice is compiled away. */
class Hot {
  @inline
  static of(code: Code, x: v128, y: v128): v128 {
    const zero = f64x2.splat(0);
    if (code == Code.Add) return f64x2.add(x, y);
    if (code == Code.Subtract) return f64x2.sub(x, y);
    if (code == Code.Multiply) return f64x2.mul(x, y);
    if (code == Code.StrongProduct)
      return v128.and(f64x2.mul(x, y), v128.and(f64x2.ne(x, zero), f64x2.ne(y, zero)));
    if (code == Code.Abs) return f64x2.abs(x);
    // These keep a NaN in x, and cost far less than `min` and `max`, which also order the zeros.
    if (code == Code.Min) return v128.or(f64x2.pmin(x, y), f64x2.ne(y, y));
    if (code == Code.Max) return v128.or(f64x2.pmax(x, y), f64x2.ne(y, y));
    if (code == Code.Equal) return Logic.given(x, y, f64x2.eq(x, y));
    if (code == Code.Divide) return f64x2.div(x, y);
    if (code == Code.Exp) return Elementary.exp(x, f64x2.splat(-0.0));
    if (code == Code.Log) return Elementary.log(x);
    if (code == Code.Power) return Elementary.power(x, y);
    return Elementary.sine(x, code == Code.Sin ? zero : f64x2.splat(0.5));
  }

  /** Returns whether an elementary function declined any entry: see elementary.ts. */
  @inline
  static run(code: Code, at: usize, bytes: usize): bool {
    let out = Instruction.address(at, 0);
    let a = Instruction.address(at, 1);
    let b = Instruction.address(at, 2);
    const aStep = Instruction.step(at, 1);
    const bStep = Instruction.step(at, 2);
    const end = out + bytes;
    if (code < Code.Divide) {
      for (; out + 48 < end; out += 64, a += 4 * aStep, b += 4 * bStep) {
        v128.store(out, Hot.of(code, v128.load(a), v128.load(b)));
        v128.store(out, Hot.of(code, v128.load(a + aStep), v128.load(b + bStep)), 16);
        v128.store(out, Hot.of(code, v128.load(a + 2 * aStep), v128.load(b + 2 * bStep)), 32);
        v128.store(out, Hot.of(code, v128.load(a + 3 * aStep), v128.load(b + 3 * bStep)), 48);
      }
    }
    let declined = f64x2.splat(0);
    for (; out < end; out += 16, a += aStep, b += bStep) {
      const z = Hot.of(code, v128.load(a), v128.load(b));
      v128.store(out, z);
      if (code >= Code.Exp) declined = v128.or(declined, f64x2.ne(z, z));
    }
    return v128.any_true(declined);
  }
}

// Each has a function of its own. In one function, the optimiser would merge their loops before it saw the codes.
function add(at: usize, bytes: usize): bool {
  return Hot.run(Code.Add, at, bytes);
}
function subtract(at: usize, bytes: usize): bool {
  return Hot.run(Code.Subtract, at, bytes);
}
function multiply(at: usize, bytes: usize): bool {
  return Hot.run(Code.Multiply, at, bytes);
}
function strongProduct(at: usize, bytes: usize): bool {
  return Hot.run(Code.StrongProduct, at, bytes);
}
function absolute(at: usize, bytes: usize): bool {
  return Hot.run(Code.Abs, at, bytes);
}
function lesser(at: usize, bytes: usize): bool {
  return Hot.run(Code.Min, at, bytes);
}
function greater(at: usize, bytes: usize): bool {
  return Hot.run(Code.Max, at, bytes);
}
function equal(at: usize, bytes: usize): bool {
  return Hot.run(Code.Equal, at, bytes);
}
function divide(at: usize, bytes: usize): bool {
  return Hot.run(Code.Divide, at, bytes);
}
function exp(at: usize, bytes: usize): bool {
  return Hot.run(Code.Exp, at, bytes);
}
function log(at: usize, bytes: usize): bool {
  return Hot.run(Code.Log, at, bytes);
}
function power(at: usize, bytes: usize): bool {
  return Hot.run(Code.Power, at, bytes);
}
function sin(at: usize, bytes: usize): bool {
  return Hot.run(Code.Sin, at, bytes);
}
function cos(at: usize, bytes: usize): bool {
  return Hot.run(Code.Cos, at, bytes);
}

/** The other operations share one loop, which saves bytes. */
function other(code: i32, at: usize, bytes: usize): void {
  let out = Instruction.address(at, 0);
  let a = Instruction.address(at, 1);
  let b = Instruction.address(at, 2);
  let c = Instruction.address(at, 3);
  const aStep = Instruction.step(at, 1);
  const bStep = Instruction.step(at, 2);
  const cStep = Instruction.step(at, 3);
  const zero = f64x2.splat(0);
  for (const end = out + bytes; out < end; out += 16, a += aStep, b += bStep) {
    const x = v128.load(a);
    const y = v128.load(b);
    let z: v128;
    // prettier-ignore
    switch (code) {
      case Code.Less: z = Logic.given(x, y, f64x2.lt(x, y)); break;
      case Code.LessEqual: z = Logic.given(x, y, f64x2.le(x, y)); break;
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
      case Code.IsNaN: z = Logic.of(f64x2.ne(x, x)); break;
      case Code.Sqrt: z = f64x2.sqrt(x); break;
      case Code.Floor: z = f64x2.floor(x); break;
      case Code.Ceiling: z = f64x2.ceil(x); break;
      case Code.Trunc: z = f64x2.trunc(x); break;
      default: z = f64x2.nearest(x);
    }
    v128.store(out, z);
  }
}

/**
 * Carries out the instructions from `at` to `end`. It stops at one that the caller must finish, and returns
 * its address: one with a negative code, or one that declined some entries.
 */
export function runTape(at: usize, end: usize, rows: usize): usize {
  for (; at < end; at += Instruction.BYTES) {
    const code = load<i32>(at);
    const bytes = Instruction.step(at, 0) ? rows * 8 : 16;
    let unfinished = code < 0;
    // prettier-ignore
    switch (code) {
      case Code.Add: add(at, bytes); break;
      case Code.Subtract: subtract(at, bytes); break;
      case Code.Multiply: multiply(at, bytes); break;
      case Code.StrongProduct: strongProduct(at, bytes); break;
      case Code.Abs: absolute(at, bytes); break;
      case Code.Min: lesser(at, bytes); break;
      case Code.Max: greater(at, bytes); break;
      case Code.Equal: equal(at, bytes); break;
      case Code.Divide: divide(at, bytes); break;
      case Code.Exp: unfinished = exp(at, bytes); break;
      case Code.Log: unfinished = log(at, bytes); break;
      case Code.Power: unfinished = power(at, bytes); break;
      case Code.Sin: unfinished = sin(at, bytes); break;
      case Code.Cos: unfinished = cos(at, bytes); break;
      default: if (!unfinished) other(code, at, bytes);
    }
    if (unfinished) break;
  }
  return at;
}
