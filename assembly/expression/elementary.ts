// Elementary functions of pairs of doubles, for ordinary arguments. Where its method would lose
// digits or meet a special value, a function *declines*: it gives NaN, and leaves the rest to its caller.
//
// Each polynomial interpolates the remainder of a series at Chebyshev points.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";

/** The high parts are short enough for their whole multiples to be exact. */
const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
const PI_HIGH = 3.1415926218032837;
const PI_LOW = 3.178650954705639e-8;

/** 1.5·2⁵². Adding it rounds a number to a whole one, which is then in the last bits of the sum. */
const ROUNDER = 6755399441055744.0;

/** The constants of `exp`, in pairs. V8 would build each from its bits at every use. */
// prettier-ignore
const REDUCTION = memory.data<f64>([
  Math.LOG2E, Math.LOG2E, ROUNDER, ROUNDER, -LN2_HIGH, -LN2_HIGH, -LN2_LOW, -LN2_LOW, 1, 1, 708, 708, -746, -746,
], 16);

/** (eʳ − 1 − r)/r², for |r| ≤ ½ log 2. */
const EXP = memory.data<f64>([
  0.5000000000000001, 0.16666666666666669, 0.04166666666662404, 0.008333333333330055,
  0.0013888888917258759, 0.00019841269863088255, 2.4801521225986432e-5, 2.7557268406190795e-6,
  2.7620121717381933e-7, 2.5100411082014903e-8,
]);

/** 2(atanh s − s)/s³ in powers of s², for |s| ≤ 3 − √8. */
const ATANH = memory.data<f64>([
  0.6666666666666666, 0.4000000000000088, 0.28571428570803253, 0.22222222391794727,
  0.18181795631498243, 0.15386240172447838, 0.13268760562036724, 0.1308675766695207,
]);

/** (sin r − r)/r³ in powers of r², for |r| ≤ π/2. */
const SINE = memory.data<f64>([
  -0.16666666666666666, 0.008333333333333316, -0.00019841269841254971, 2.7557319219162273e-6,
  -2.5052107616873647e-8, 1.6058977304519656e-10, -7.643970043159376e-13, 2.731441604451164e-15,
]);

/** Estrin's scheme, whose chains of dependent operations are short. */
class Polynomial {
  @inline
  static linear(c: usize, x: v128): v128 {
    return Lanes.madd(v128.load64_splat(c, 8), x, v128.load64_splat(c));
  }

  /** With eight coefficients. */
  @inline
  static septic(c: usize, x: v128): v128 {
    const square = f64x2.mul(x, x);
    const low = Lanes.madd(Polynomial.linear(c + 16, x), square, Polynomial.linear(c, x));
    const high = Lanes.madd(Polynomial.linear(c + 48, x), square, Polynomial.linear(c + 32, x));
    return Lanes.madd(high, f64x2.mul(square, square), low);
  }
}

export class Elementary {
  /** The value where a mask is set, and NaN elsewhere. */
  @inline
  static where(mask: v128, value: v128): v128 {
    return v128.or(value, v128.not(mask));
  }

  /** exp(x + low), for a tiny `low`. Declines results near the ends of the range, but not zero. */
  @inline
  static exp(x: v128, low: v128): v128 {
    const rounded = Lanes.madd(x, v128.load(REDUCTION), v128.load(REDUCTION, 16));
    const k = f64x2.sub(rounded, v128.load(REDUCTION, 16));
    const high = Lanes.madd(k, v128.load(REDUCTION, 32), x);
    const r = f64x2.add(high, Lanes.madd(k, v128.load(REDUCTION, 48), low));
    const square = f64x2.mul(r, r);
    const rest = Lanes.madd(Polynomial.septic(EXP + 16, r), square, Polynomial.linear(EXP, r));
    const reduced = f64x2.add(v128.load(REDUCTION, 64), Lanes.madd(rest, square, r));
    const value = i64x2.add(reduced, i64x2.shl(rounded, 52));
    const ordinary = Elementary.where(f64x2.lt(f64x2.abs(x), v128.load(REDUCTION, 80)), value);
    return v128.andnot(ordinary, f64x2.lt(x, v128.load(REDUCTION, 96)));
  }

  /** The k for which x/2ᵏ is from √½ to √2. NaN unless x is positive, normal and finite. */
  @inline
  static exponent(x: v128): v128 {
    const biased = i64x2.shr_u(Elementary.centred(x), 52);
    const k = f64x2.sub(v128.or(biased, f64x2.splat(ROUNDER)), f64x2.splat(ROUNDER + 1023));
    const normal = f64x2.ge(x, f64x2.splat(f64.MIN_NORMAL_VALUE));
    return Elementary.where(v128.and(normal, f64x2.lt(x, f64x2.splat(Infinity))), k);
  }

  /** x/2ᵏ − 1, exactly. */
  @inline
  static fraction(x: v128): v128 {
    const mantissa = v128.and(Elementary.centred(x), i64x2.splat((1 << 52) - 1));
    return f64x2.sub(i64x2.add(mantissa, f64x2.splat(Math.SQRT1_2)), f64x2.splat(1));
  }

  /** The bits of x, moved so that the exponent steps up at √2. */
  @inline
  static centred(x: v128): v128 {
    return i64x2.add(x, i64x2.splat(reinterpret<i64>(1.0) - reinterpret<i64>(Math.SQRT1_2)));
  }

  /** With s = f/(2 + f), log(1 + f) = 2 atanh s, and 2s = f − sf. So only a correction is rounded. */
  @inline
  static log(x: v128): v128 {
    const k = Elementary.exponent(x);
    const f = Elementary.fraction(x);
    const s = f64x2.div(f, f64x2.add(f, f64x2.splat(2)));
    const square = f64x2.mul(s, s);
    const slope = f64x2.sub(f64x2.mul(square, Polynomial.septic(ATANH, square)), f);
    const correction = Lanes.madd(s, slope, f64x2.mul(k, f64x2.splat(LN2_LOW)));
    return Lanes.madd(k, f64x2.splat(LN2_HIGH), f64x2.add(f, correction));
  }

  /**
   * exp(y log x), with all but the tail of the series for log x carried exactly. Declines a y so
   * large that it would bring the tail's rounding into view.
   */
  @inline
  static power(x: v128, y: v128): v128 {
    const k = Elementary.exponent(x);
    const f = Elementary.fraction(x);
    const reciprocal = f64x2.div(f64x2.splat(1), f64x2.add(f, f64x2.splat(2)));
    const sHead = Exact.cut(f64x2.mul(f, reciprocal));
    const twice = f64x2.add(sHead, sHead);
    const fHead = Exact.cut(f);
    const remainder = f64x2.sub(f64x2.sub(f, twice), f64x2.mul(sHead, fHead));
    const sLow = f64x2.mul(Lanes.madd(sHead, f64x2.sub(fHead, f), remainder), reciprocal);
    const s = f64x2.add(sHead, sLow);
    const square = f64x2.mul(s, s);
    const lows = Lanes.madd(k, f64x2.splat(LN2_LOW), f64x2.add(sLow, sLow));
    const tail = Lanes.madd(f64x2.mul(s, square), Polynomial.septic(ATANH, square), lows);

    const whole = f64x2.mul(k, f64x2.splat(LN2_HIGH));
    const log = Exact.cut(f64x2.add(f64x2.add(whole, twice), tail));
    const logLow = f64x2.add(f64x2.add(f64x2.sub(whole, log), twice), tail);
    const yHead = Exact.cut(y);
    const low = Lanes.madd(f64x2.sub(y, yHead), log, f64x2.mul(y, logLow));
    const harmless = f64x2.lt(f64x2.abs(f64x2.mul(y, tail)), f64x2.splat(0.125));
    return Elementary.where(harmless, Elementary.exp(f64x2.mul(yHead, log), low));
  }

  /**
   * sin(x + phase·π), for a phase of 0 or ½. It takes k·π off x with an error of k·2⁻⁷⁷, and declines
   * if what is left is too small for that. This covers every large x.
   */
  @inline
  static sine(x: v128, phase: v128): v128 {
    const turns = Lanes.madd(x, f64x2.splat(1 / Math.PI), phase);
    const rounded = f64x2.add(turns, f64x2.splat(ROUNDER));
    const k = f64x2.sub(f64x2.sub(rounded, f64x2.splat(ROUNDER)), phase);
    const r = Lanes.madd(k, f64x2.splat(-PI_LOW), Lanes.madd(k, f64x2.splat(-PI_HIGH), x));
    const square = f64x2.mul(r, r);
    const value = Lanes.madd(f64x2.mul(r, square), Polynomial.septic(SINE, square), r);
    const accurate = f64x2.le(f64x2.abs(k), f64x2.mul(f64x2.abs(r), f64x2.splat(2 ** 22)));
    const reduced = f64x2.lt(square, f64x2.splat(2.5));
    return Elementary.where(v128.and(accurate, reduced), v128.xor(value, i64x2.shl(rounded, 63)));
  }
}
