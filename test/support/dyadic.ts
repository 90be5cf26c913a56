// Exact arithmetic on numbers n·2ᵉ with n a BigInt. Every double is one.

const bits = new DataView(new ArrayBuffer(8));

export const ZERO = { n: 0n, e: 0 };

const POWERS_OF_TWO = Array.from({ length: 53 }, (_, k) => Number(1n << BigInt(k)));

const trailingZeros = (word) => 31 - Math.clz32(word & -word);

export function exact(x) {
  if (typeof x === "object") return x;
  if (x === 0) return ZERO;
  if (!Number.isFinite(x)) throw new RangeError(`not finite: ${x}`);
  bits.setFloat64(0, x);
  const [high, low] = [bits.getUint32(0), bits.getUint32(4)];
  const biased = (high >>> 20) & 0x7ff;
  const top = (high & 0xfffff) | (biased ? 0x100000 : 0);
  // Without its trailing zeros, a small integer costs next to nothing in a product.
  const zeros = low ? trailingZeros(low) : 32 + trailingZeros(top);
  const n = (Math.sign(x) * (top * 2 ** 32 + low)) / POWERS_OF_TWO[zeros];
  return { n: BigInt(n), e: Math.max(biased, 1) - 1075 + zeros };
}

export function add(a, b) {
  if (a.n === 0n) return b;
  if (b.n === 0n) return a;
  if (a.e === b.e) return { n: a.n + b.n, e: a.e };
  if (a.e < b.e) return add(b, a);
  return { n: (a.n << BigInt(a.e - b.e)) + b.n, e: b.e };
}

export const negate = ({ n, e }) => ({ n: -n, e });
export const subtract = (a, b) => add(a, negate(b));
export const multiply = (a, b) => ({ n: a.n * b.n, e: a.e + b.e });

export function dot(a, b) {
  let [n, e] = [0n, Infinity];
  for (let k = 0; k < a.length; k++) {
    const [u, v] = [exact(a[k]), exact(b[k])];
    if (u.n === 0n || v.n === 0n) continue;
    const own = u.e + v.e;
    if (own < e) [n, e] = [n && n << BigInt(e - own), own];
    n += (u.n * v.n) << BigInt(own - e);
  }
  return n === 0n ? ZERO : { n, e };
}

/** The same number, with n odd or zero. */
function reduced({ n, e }) {
  if (n === 0n) return ZERO;
  let low;
  for (; (low = Number(BigInt.asUintN(32, n))) === 0; e += 32) n >>= 32n;
  const zeros = trailingZeros(low);
  return { n: zeros ? n >> BigInt(zeros) : n, e: e + zeros };
}

/** a/b, which must be a number of this kind. */
export function divideExactly(a, b) {
  const odd = reduced(b);
  const n = a.n / odd.n;
  if (n * odd.n !== a.n) throw new RangeError("the division is not exact");
  return reduced({ n, e: a.e - odd.e });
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
