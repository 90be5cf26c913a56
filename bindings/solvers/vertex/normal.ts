export const normalDensity = (z: number): number => Math.exp(-(z * z) / 2) / Math.sqrt(2 * Math.PI);

/** Mills's ratio P(Z > z)/φ(z), for z ≥ 0: by Taylor's series while little cancels, and then by Laplace's fraction. */
function millsRatio(z: number): number {
  let sum = 0;
  if (z < 2) {
    for (let term = z, k = 3; sum + term > sum; term *= (z * z) / k, k += 2) sum += term;
    return 0.5 / normalDensity(z) - sum;
  }
  for (let k = 128; k > 0; k--) sum = k / (z + sum);
  return 1 / (z + sum);
}

/** Φ⁻¹(p), by Newton's method on the logarithm of the tail. That is concave, so the steps fall to the root. */
export function normalQuantile(p: number): number {
  const logTail = Math.log(Math.min(p, 1 - p));
  let z = Math.sqrt(-2 * logTail);
  for (let step = -Infinity; step < -1e-9; z += step) {
    const ratio = millsRatio(z);
    step = ratio * (Math.log(ratio / Math.sqrt(2 * Math.PI)) - (z * z) / 2 - logTail);
  }
  return p < 0.5 ? -z : z;
}
