// The length χ of a standard normal vector with q entries.

import { stirlingRemainder } from "../../core/stirling.js";

/** P(a, x) = Σ xᵃ⁺ᵏe⁻ˣ/Γ(a + k + 1), which for a = q/2 is the chance that χ²/2 ≤ x, and its derivative in x. */
export function incompleteGamma(a: number, x: number): [value: number, slope: number] {
  const first = Math.exp(a * Math.log(x / a) + a - x - stirlingRemainder(a));
  let sum = 0;
  for (let term = first, k = 1; sum + term > sum; term *= x / (a + k++)) sum += term;
  return [sum, (a * first) / x];
}

export function medianOfChi(q: number): number {
  const a = q / 2;
  let x = a - 1 / 3;
  for (let steps = 0; steps < 8; steps++) {
    const [chance, density] = incompleteGamma(a, x);
    x -= (chance - 0.5) / density;
  }
  return Math.sqrt(2 * x);
}
