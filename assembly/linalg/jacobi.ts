import { Lanes } from "../lanes";
import { dot } from "../vector";

const MAX_SWEEPS = 40;

/**
 * Rotates the rows of [A B] in pairs until those of A are orthogonal (Hestenes' form of Jacobi's
 * method). With A = UΣVᵀ it becomes [ΣVᵀ UᵀB], its rows in no particular order.
 *
 * Layout    a: rows × columns, row-major. A is the first `leading` columns.
 * Cost      About 6·rows²·columns flops a sweep, and usually under ten sweeps.
 * Accuracy  Columnwise backward stable, so columns in very different units keep their digits.
 */
export function orthogonaliseRows(
  rows: usize,
  leading: usize,
  columns: usize,
  a: usize,
  stride: usize,
): void {
  const end = a + rows * stride;
  for (let sweep = 0, rotated = true; rotated && sweep < MAX_SWEEPS; sweep++) {
    rotated = false;
    for (let u = a; u < end; u += stride) {
      for (let v = u + stride; v < end; v += stride) {
        const uu = dot(leading, u, u);
        const vv = dot(leading, v, v);
        const uv = dot(leading, u, v);
        if (!(abs(uv) > 1e-13 * sqrt(uu) * sqrt(vv))) continue;
        // The smaller of the two angles that would do, as its tangent.
        const ratio = (vv - uu) / (2 * uv);
        const root = abs(ratio) > 1e100 ? abs(ratio) : sqrt(1 + ratio * ratio);
        const tangent = copysign(1 / (abs(ratio) + root), ratio);
        const cosine = 1 / sqrt(1 + tangent * tangent);
        rotate(columns, u, v, cosine, cosine * tangent);
        rotated = true;
      }
    }
  }
}

function rotate(n: usize, u: usize, v: usize, cosine: f64, sine: f64): void {
  const c = f64x2.splat(cosine);
  const s = f64x2.splat(sine);
  for (let at: usize = 0; at < n * 8; at += 16) {
    const a = v128.load(u + at);
    const b = v128.load(v + at);
    v128.store(u + at, f64x2.sub(f64x2.mul(c, a), f64x2.mul(s, b)));
    v128.store(v + at, Lanes.madd(s, a, f64x2.mul(c, b)));
  }
}
