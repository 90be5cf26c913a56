import { stirlingRemainder } from "../../core/stirling.js";

/** The median length of a standard normal vector with q entries. */
export function medianOfChi(q: number): number {
  // P(χ²/2 ≤ x) = Σ xᵃ⁺ᵏe⁻ˣ/Γ(a + k + 1), for a = q/2. Its derivative is the term before the first.
  const a = q / 2;
  let x = a - 1 / 3;
  for (let steps = 0; steps < 8; steps++) {
    const first = Math.exp(a * Math.log(x / a) + a - x - stirlingRemainder(a));
    let sum = 0;
    for (let term = first, k = 1; sum + term > sum; term *= x / (a + k++)) sum += term;
    x -= ((sum - 0.5) * x) / (a * first);
  }
  return Math.sqrt(2 * x);
}
