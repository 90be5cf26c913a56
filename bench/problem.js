import { Random } from "../test/support/random.js";

/**
 * A noisy, well-conditioned problem whose exact solution is known. The second half of the rows
 * repeats the first with the noise negated, so the noise is orthogonal to every column. Values have
 * few enough bits for y to be exact, but too many for their products to be.
 */
export function makeProblem(rows, cols, Memory = ArrayBuffer) {
  const random = new Random(cols);
  const onGrid = (value, bits) => Math.round(value * 2 ** bits) / 2 ** bits;
  const solution = Float64Array.from(
    { length: cols },
    (_, k) => onGrid(random.uniform(0.25, 1), 7) * (-1) ** k,
  );
  const data = new Float64Array(new Memory(8 * rows * cols));
  const y = new Float64Array(new Memory(8 * rows));
  const half = rows / 2;
  for (let i = 0; i < half; i++) {
    let fitted = 0;
    for (let k = 0; k < cols; k++) {
      data[i * cols + k] = onGrid(random.uniform(-1, 1), 37);
      fitted += data[i * cols + k] * solution[k];
    }
    const noise = onGrid(random.uniform(-0.1, 0.1), 44);
    y[i] = fitted + noise;
    y[half + i] = fitted - noise;
  }
  data.copyWithin(half * cols, 0, half * cols);
  return { F: { data, rows, cols }, y, solution };
}
