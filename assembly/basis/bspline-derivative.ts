/**
 * Turns each row's B-splines of one degree less than k into the derivatives of those of degree k, times `scale`.
 * Being linear, it turns their derivatives into the next higher ones too.
 *
 * Layout  `knots` points at the lower end of span 0. The rest is as for `bspline`.
 */
export function differenceSplines(
  rows: usize,
  spans: usize,
  k: usize,
  scale: f64,
  knots: usize,
  panel: usize,
  stride: usize,
): void {
  for (let i: usize = 0; i < rows; i++) {
    const span = knots + load<u32>(spans + i * 4) * 8;
    let rising: f64 = 0;
    let own = panel + i * 8;
    for (let high = span + 8; high <= span + k * 8; high += 8, own += stride) {
      const slope = (<f64>k * scale * load<f64>(own)) / (load<f64>(high) - load<f64>(high - k * 8));
      store<f64>(own, rising - slope);
      rising = slope;
    }
    store<f64>(own, rising);
  }
}
