const series = (n: number, z = 1 / (n * n)): number =>
  0.5 * Math.log(2 * Math.PI * n) +
  (1 / 12 - z * (1 / 360 - z * (1 / 1260 - z * (1 / 1680 - z / 1188)))) / n;

function compute(n: number): number {
  if (n >= 16) return series(n);
  let product = 1;
  for (let k = 1; k <= 16; k++) product *= n + k;
  const m = n + 16;
  return n > 0 ? series(m) + m * Math.log(m) - 16 - n * Math.log(n) - Math.log(product) : 0;
}

let table: Float64Array | undefined;

/** log n! − (n log n − n), for any real n ≥ 0. A saturated likelihood is made of these, and then nothing cancels. */
export function stirlingRemainder(n: number): number {
  table ??= new Float64Array(1024).map((_, k) => compute(k));
  return (n & 1023) === n ? table[n] : compute(n);
}
