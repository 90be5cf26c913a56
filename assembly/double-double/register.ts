import { Exact } from "./exact";

/** Pairs of double-doubles at fixed addresses, 32 bytes each: the high parts, then the low. */
export class Register {
  @inline
  static set(register: usize, high: v128, low: v128): void {
    v128.store(register, high);
    v128.store(register, low, 16);
  }

  @inline
  static assign(register: usize, value: v128): void {
    Register.set(register, value, f64x2.splat(0));
  }

  /** Copies it to a vector whose low parts lie `gap` bytes after the high. */
  @inline
  static save(register: usize, to: usize, gap: usize): void {
    v128.store(to, v128.load(register));
    v128.store(to + gap, v128.load(register, 16));
  }

  @inline
  static negate(register: usize, out: usize): void {
    Register.set(out, f64x2.neg(v128.load(register)), f64x2.neg(v128.load(register, 16)));
  }

  /** out = a·b + c */
  static madd(a: usize, b: usize, c: usize, out: usize): void {
    // prettier-ignore
    Exact.storeMadd(
      v128.load(a), v128.load(a, 16),
      v128.load(b), v128.load(b, 16),
      v128.load(c), v128.load(c, 16),
      out, 16,
    );
  }
}

export const ZERO = memory.data(32, 16);
