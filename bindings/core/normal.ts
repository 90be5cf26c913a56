// The standard normal distribution, for the solvers.

/** (x + 5) times Mills's ratio, interpolated at Chebyshev points of t = (x − 5)/(x + 5), lowest power first. */
const MILLS = [
  1.9280810471531578, -1.667866595188962, 1.241547061573868, -0.7859110755463757,
  0.41364471573254236, -0.17325473409151876, 0.05212550241608068, -0.007503282768653042,
  -0.001999962021267729, 0.0013658588163496476, -0.00014883274148516504, -0.0001247342626600514,
  4.181331469574555e-5, 9.971148298923085e-6, -6.941700609564945e-6, -8.298689394855559e-7,
  1.0879424939523628e-6, 8.978341548404004e-8, -1.7001344922544334e-7, -1.2572369954898982e-8,
  2.3679684966385534e-8, 1.262664393784261e-9, -2.0469609328476833e-9,
];

/** (1 − Φ(x))/φ(x) for x ≥ 0, to the last digit or so. It is written as formulas, so that it runs on whole tiles. */
export function millsRatio(): Record<string, string> {
  const polynomial = MILLS.map(String).reduceRight((higher, own) => `${own} + t * (${higher})`);
  return { shifted: "x + 5", t: "(x - 5) / shifted", mills: `(${polynomial}) / shifted` };
}

export const normalDensity = (z: number): number => Math.exp(-(z * z) / 2) / Math.sqrt(2 * Math.PI);

/** Φ⁻¹(p). The logarithm of the tail is concave, so from beyond the root Newton's method descends to it. */
export function normalQuantile(p: number): number {
  const logTail = Math.log(Math.min(p, 1 - p));
  let x = Math.sqrt(-2 * logTail);
  for (let step = -1; step < -1e-9; x += step) {
    const t = (x - 5) / (x + 5);
    const mills = MILLS.reduceRight((higher, own) => own + t * higher) / (x + 5);
    step = (Math.log(mills) - (x * x + Math.log(2 * Math.PI)) / 2 - logTail) * mills;
  }
  return p < 0.5 ? -x : x;
}
