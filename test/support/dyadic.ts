// Exact arithmetic on numbers n·2ᵉ with n a BigInt. Every double is one.

const bits = new DataView(new ArrayBuffer(8));

export const ZERO = { n: 0n, e: 0 };

export function exact(x) {
  if (typeof x === "object") return x;
  if (x === 0) return ZERO;
  if (!Number.isFinite(x)) throw new RangeError(`not finite: ${x}`);
  bits.setFloat64(0, x);
  const word = bits.getBigUint64(0);
  const biased = Number((word >> 52n) & 0x7ffn);
  const n = (word & (2n ** 52n - 1n)) | (biased ? 2n ** 52n : 0n);
  return { n: x < 0 ? -n : n, e: Math.max(biased, 1) - 1075 };
}

export function add(a, b) {
  if (a.n === 0n) return b;
  if (b.n === 0n) return a;
  if (a.e < b.e) return add(b, a);
  return { n: (a.n << BigInt(a.e - b.e)) + b.n, e: b.e };
}

export const negate = ({ n, e }) => ({ n: -n, e });
export const subtract = (a, b) => add(a, negate(b));
export const multiply = (a, b) => ({ n: a.n * b.n, e: a.e + b.e });

export function dot(a, b) {
  let sum = ZERO;
  for (let k = 0; k < a.length; k++) sum = add(sum, multiply(exact(a[k]), exact(b[k])));
  return sum;
}

/** a/b, which must be a number of this kind. */
export function divideExactly(a, b) {
  const twos = bitLength(b.n & -b.n) - 1;
  const odd = b.n >> BigInt(twos);
  if (a.n % odd !== 0n) throw new RangeError("the division is not exact");
  const n = a.n / odd;
  const spare = n === 0n ? 0 : bitLength(n & -n) - 1;
  return { n: n >> BigInt(spare), e: a.e - b.e - twos + spare };
}

function bitLength(n) {
  const hex = (n < 0n ? -n : n).toString(16);
  return 4 * hex.length - (Math.clz32(parseInt(hex[0], 16)) - 28);
}

/** a/b as a double f of about 2⁸⁰ and an exponent, so that neither can overflow. */
function quotient(a, b) {
  const shift = 80 + bitLength(b.n) - bitLength(a.n);
  return [Number((a.n << BigInt(shift)) / b.n), a.e - b.e - shift];
}

const scale = (x, e) => (x === 0 ? 0 : x * 2 ** Math.floor(e / 2) * 2 ** Math.ceil(e / 2));

/** a/b, rounded to a double. */
export const ratio = (a, b = exact(1)) => scale(...quotient(a, b));

/** √(a/b), also where a/b is beyond the range of a double. */
export function rootRatio(a, b = exact(1)) {
  const [f, e] = quotient(a, b);
  return scale(Math.sqrt(Math.max(0, e % 2 ? 2 * f : f)), Math.floor(e / 2));
}

/** a/b to 300 bits, for values that have no exact form. */
export function divide(a, b) {
  const shift = 300 + bitLength(b.n) - bitLength(a.n);
  return { n: (a.n << BigInt(shift)) / b.n, e: a.e - b.e - shift };
}
