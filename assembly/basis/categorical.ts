/** Fills columns 1 … levels − 1 of a panel: column k is column 0 where the code is k, and otherwise zero. */
export function indicators(
  rows: usize,
  codes: usize,
  levels: usize,
  panel: usize,
  stride: usize,
): void {
  for (let k: usize = 1; k < levels; k++) {
    const level = f64x2.splat(<f64>k);
    for (let at: usize = 0, out = panel + k * stride; at < rows * 8; at += 16) {
      v128.store(out + at, v128.and(f64x2.eq(v128.load(codes + at), level), v128.load(panel + at)));
    }
  }
}
