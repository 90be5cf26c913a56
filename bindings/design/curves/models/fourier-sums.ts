// Fourier sums over unevenly spaced points, by extirpolation onto a grid (Press and Rybicki).

const TURN = 2 * Math.PI;

/** The grid has this many nodes for each frequency, at which cubic weights err by under 1%, and mostly far less. */
const NODES_PER_FREQUENCY = 4;

export interface Complex {
  readonly re: Float64Array;
  readonly im: Float64Array;
}

const zeros = (n: number): Complex => ({ re: new Float64Array(n), im: new Float64Array(n) });

/** z[k] ← Σ z[j]·exp(2πi·jk/n), for z given in bit-reversed order. The roots are the first n/2 of unity. */
function fft({ re, im }: Complex, roots: Complex): void {
  const n = re.length;
  for (let half = 1, stride = n >> 1; half < n; half *= 2, stride >>= 1) {
    for (let block = 0; block < n; block += 2 * half) {
      for (let a = block, b = block + half, root = 0; a < block + half; a++, b++, root += stride) {
        const real = roots.re[root] * re[b] - roots.im[root] * im[b];
        const imaginary = roots.re[root] * im[b] + roots.im[root] * re[b];
        re[b] = re[a] - real;
        im[b] = im[a] - imaginary;
        re[a] += real;
        im[a] += imaginary;
      }
    }
  }
}

/** Σ h[i]·exp(2πi·f·u[i]) for a band of evenly spaced frequencies f, in O(n + count·log count). */
export class FourierSums {
  private readonly grid: Complex;
  private readonly roots: Complex;
  private readonly reversed: Int32Array;

  /** @param count The frequencies in a band, a power of two. */
  constructor(
    private readonly u: readonly number[],
    private readonly count: number,
  ) {
    const n = NODES_PER_FREQUENCY * count;
    [this.grid, this.roots, this.reversed] = [zeros(n), zeros(n / 2), new Int32Array(n)];
    for (let k = 0; k < n / 2; k++) {
      this.roots.re[k] = Math.cos((TURN * k) / n);
      this.roots.im[k] = Math.sin((TURN * k) / n);
    }
    for (let k = 1; k < n; k++)
      this.reversed[k] = (this.reversed[k >> 1] >> 1) | ((k & 1) * (n >> 1));
  }

  /** At f = first + k·step, for k below the count. */
  band(h: readonly number[], first: number, step: number): Complex {
    const { u, count, grid, reversed } = this;
    const n = reversed.length;
    const spread = (node: number, share: number, re: number, im: number): void => {
      const at = reversed[node & (n - 1)];
      grid.re[at] += share * re;
      grid.im[at] += share * im;
    };
    grid.re.fill(0);
    grid.im.fill(0);
    // The middle of the band is shifted to zero, where interpolation is most accurate.
    const middle = first + (step * count) / 2;
    for (let i = 0; i < u.length; i++) {
      const angle = TURN * ((middle * u[i]) % 1);
      const re = h[i] * Math.cos(angle);
      const im = h[i] * Math.sin(angle);
      const node = Math.floor(n * step * u[i]);
      const t = n * step * u[i] - node;
      spread(node - 1, (-t * (t - 1) * (t - 2)) / 6, re, im);
      spread(node, ((t + 1) * (t - 1) * (t - 2)) / 2, re, im);
      spread(node + 1, (-(t + 1) * t * (t - 2)) / 2, re, im);
      spread(node + 2, ((t + 1) * t * (t - 1)) / 6, re, im);
    }
    fft(grid, this.roots);
    const sums = zeros(count);
    for (const part of ["re", "im"] as const) {
      sums[part].set(grid[part].subarray(n - count / 2));
      sums[part].set(grid[part].subarray(0, count / 2), count / 2);
    }
    return sums;
  }
}
