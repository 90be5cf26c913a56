// Single numbers in double-double, for the few constants that the kernels are given in that precision.

export type DoubleDouble = readonly [high: number, low: number];

/** a + b, without error. */
export function sumOf(a: number, b: number): DoubleDouble {
  const sum = a + b;
  const fromB = sum - a;
  return [sum, a - (sum - fromB) + (b - fromB)];
}

/** The leading 26 bits, whose products are exact. */
function head(a: number): number {
  const spread = a * (2 ** 27 + 1);
  return spread - (spread - a);
}

// These index their arguments, since taking them apart in the signature costs several times the arithmetic.

export function plus(a: DoubleDouble, b: DoubleDouble): DoubleDouble {
  const sum = sumOf(a[0], b[0]);
  return sumOf(sum[0], sum[1] + a[1] + b[1]);
}

export function minus(a: DoubleDouble, b: DoubleDouble): DoubleDouble {
  return plus(a, [-b[0], -b[1]]);
}

export function times(a: DoubleDouble, b: DoubleDouble): DoubleDouble {
  const product = a[0] * b[0];
  const aHead = head(a[0]);
  const bHead = head(b[0]);
  const aTail = a[0] - aHead;
  const bTail = b[0] - bHead;
  const error = aHead * bHead - product + aHead * bTail + aTail * bHead + aTail * bTail;
  return sumOf(product, error + a[0] * b[1] + a[1] * b[0]);
}

export function over(a: DoubleDouble, b: number): DoubleDouble {
  const guess = a[0] / b;
  return sumOf(guess, minus(a, times([guess, 0], [b, 0]))[0] / b);
}

/** The sum of any doubles, with no rounding until the end, however much cancels (Shewchuk). */
export function sumAll(values: readonly number[]): DoubleDouble {
  // Partial sums whose bits do not overlap, smallest first.
  const partials: number[] = [];
  for (let value of values) {
    let kept = 0;
    for (const partial of partials) {
      const [sum, error] = sumOf(value, partial);
      if (error !== 0) partials[kept++] = error;
      value = sum;
    }
    partials.length = kept;
    partials.push(value);
  }
  return partials.reduce((sum: DoubleDouble, partial) => plus(sum, [partial, 0]), [0, 0]);
}
