import { dot, norm, range } from "./numbers.js";

/** Seeded random numbers, and matrices with chosen properties. */
export class Random {
  constructor(seed) {
    this.state = seed >>> 0;
  }

  /** 32 bits: a Weyl sequence through an integer hash. */
  word() {
    let z = (this.state = (this.state + 0x9e3779b9) >>> 0);
    z = Math.imul(z ^ (z >>> 16), 0x21f0aaad);
    z = Math.imul(z ^ (z >>> 15), 0x735a2d97);
    return (z ^ (z >>> 15)) >>> 0;
  }

  /** Uniform on [low, high), with all 53 bits in use. */
  uniform(low = 0, high = 1) {
    return low + (high - low) * ((this.word() * 2 ** 21 + (this.word() >>> 11)) / 2 ** 53);
  }

  integer(low, high) {
    return Math.floor(this.uniform(low, high + 1));
  }

  normal() {
    return Math.sqrt(-2 * Math.log(1 - this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  vector(n) {
    return range(n).map(() => this.normal());
  }

  matrix(rows, cols) {
    return range(rows).map(() => this.vector(cols));
  }

  /** `count` orthonormal vectors of length n. */
  orthonormal(count, n) {
    const basis = [];
    while (basis.length < count) {
      let v = this.vector(n);
      for (const u of [...basis, ...basis]) {
        const along = dot(u, v);
        v = v.map((value, k) => value - along * u[k]);
      }
      const length = norm(v);
      basis.push(v.map((value) => value / length));
    }
    return basis;
  }

  /** Rows whose singular values fall geometrically from √rows by the factor `condition`. */
  conditioned(rows, cols, condition) {
    const left = this.orthonormal(cols, rows);
    const right = this.orthonormal(cols, cols);
    const values = range(cols).map(
      (k) => Math.sqrt(rows) * condition ** (-k / Math.max(1, cols - 1)),
    );
    return range(rows).map((i) => {
      const scaled = values.map((value, k) => value * left[k][i]);
      return right.map((direction) => dot(scaled, direction));
    });
  }

  /** A·Aᵀ for a random q×rank matrix A: exactly symmetric, and semidefinite to rounding. */
  semidefinite(q, rank = q + 2) {
    const a = this.matrix(q, rank);
    return a.map((row) => a.map((other) => dot(row, other)));
  }

  /** F·β plus noise, for a random β. */
  response(F, noise) {
    const beta = this.vector(F[0].length);
    return F.map((row) => dot(row, beta) + noise * this.normal());
  }
}
