import { Lanes } from "../lanes";
import { axpy, dot, rescale } from "../vector";

/**
 * Reflects [A B] from both sides into [L UᵀB], where A = U L Vᵀ and L is lower bidiagonal (Golub and Kahan).
 *
 * Layout    a: rows × columns, row-major. A is the first `leading` columns, at least as many as rows.
 *           The slack is zero. Beside its two diagonals, A is left as garbage.
 * Scratch   Seven vectors of zeros at work, with the stride of a.
 * Cost      About 4·rows²·(leading − rows/3) flops.
 * Accuracy  Backward stable only in norm, so a column far smaller than the others loses digits.
 */
export function bidiagonalise(
  rows: usize,
  leading: usize,
  columns: usize,
  a: usize,
  stride: usize,
  work: usize,
): void {
  // A step reflects from the right along u and from the left along c, which adds t·uᵀ + c·wᵀ to the rows
  // below it. That is left to the next step, so that each sweeps the rows only once.
  const t = work;
  const c = t + stride;
  const zeros = c + stride;
  let earlier = zeros + stride;
  let u = earlier + 2 * stride;
  const end = (columns + (columns & 1)) * 8;
  for (let k: usize = 0, at: usize = 0; k < rows; k++, at += 8, a += stride) {
    axpy(columns - k, load<f64>(t + at), earlier + at, a + at);
    axpy(columns - k, load<f64>(c + at), earlier + stride + at, a + at);
    const w = u + stride;
    memory.fill(u, 0, 2 * stride);
    memory.copy(u + at, a + at, (leading - k) * 8);
    const diagonal = makeReflector(u + at, dot(columns, u, u));
    store<f64>(a + at, diagonal);
    const below = rows - k - 1;
    if (below == 0) break;

    const head = v128.load64_splat(u + at);
    const right = f64x2.splat(inverseProduct(diagonal, load<f64>(u + at)));
    for (let i = k + 1, row = a + stride; i < rows; i += 2, row += 2 * stride) {
      const other = i + 1 < rows ? row + stride : zeros;
      const products = catchUp(
        at & ~15,
        end,
        row,
        other,
        t + i * 8,
        c + i * 8,
        earlier,
        earlier + stride,
        u,
      );
      const multiples = f64x2.mul(right, products);
      v128.store(t + i * 8, multiples);
      v128.store(
        c + i * 8,
        Lanes.madd(multiples, head, f64x2(load<f64>(row + at), load<f64>(other + at))),
      );
      addPair(at & ~15, end, row, other, c + i * 8, w);
    }

    const column = c + at + 8;
    const subdiagonal = makeReflector(column, dot(below, column, column));
    axpy(columns, -subdiagonal, a + stride, w);
    axpy(columns, dot(below, column, t + at + 8), u, w);
    rescale(columns, inverseProduct(subdiagonal, load<f64>(column)), w);
    store<f64>(a + stride + at, subdiagonal);
    const free = earlier;
    earlier = u;
    u = free;
  }
}

/** Adds t·uᵀ + c·wᵀ to two rows, between two offsets, and returns their products with x. */
function catchUp(
  at: usize,
  end: usize,
  first: usize,
  second: usize,
  t: usize,
  c: usize,
  u: usize,
  w: usize,
  x: usize,
): v128 {
  const t0 = v128.load64_splat(t);
  const t1 = v128.load64_splat(t, 8);
  const c0 = v128.load64_splat(c);
  const c1 = v128.load64_splat(c, 8);
  let s0 = f64x2.splat(0);
  let s1 = s0;
  do {
    const us = v128.load(u + at);
    const ws = v128.load(w + at);
    const xs = v128.load(x + at);
    const a0 = Lanes.madd(c0, ws, Lanes.madd(t0, us, v128.load(first + at)));
    const a1 = Lanes.madd(c1, ws, Lanes.madd(t1, us, v128.load(second + at)));
    v128.store(first + at, a0);
    v128.store(second + at, a1);
    s0 = Lanes.madd(a0, xs, s0);
    s1 = Lanes.madd(a1, xs, s1);
  } while ((at += 16) < end);
  return Lanes.sums(s0, s1);
}

/** w += c₀·first + c₁·second, between two offsets. */
function addPair(at: usize, end: usize, first: usize, second: usize, c: usize, w: usize): void {
  const c0 = v128.load64_splat(c);
  const c1 = v128.load64_splat(c, 8);
  do {
    const sum = Lanes.madd(c0, v128.load(first + at), v128.load(w + at));
    v128.store(w + at, Lanes.madd(c1, v128.load(second + at), sum));
  } while ((at += 16) < end);
}

/** Turns a vector with this sum of squares into the u that reflects it onto its first entry β. Returns β. */
function makeReflector(first: usize, square: f64): f64 {
  // Opposite in sign to that entry, so that the difference cannot cancel.
  const beta = -copysign(sqrt(square), load<f64>(first));
  store<f64>(first, load<f64>(first) - beta);
  return beta;
}

/** −2/uᵀu, given β and the first entry of u. */
function inverseProduct(beta: f64, head: f64): f64 {
  return beta == 0 ? 0 : 1 / (beta * head);
}
