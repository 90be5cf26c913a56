// G = LDLᵀ for a `Band`, in double-double. The factor has D on its diagonal and Lᵀ above it. A column
// that is left out has a row of zeros. Vectors are in the band's order.

import { Exact } from "../double-double/exact";
import { addMultipleDD } from "../double-double/vector";
import { Lanes } from "../lanes";
import { Band } from "./band";

const RECIPROCAL = memory.data(32, 16);
const MULTIPLIER = memory.data(16, 16);

/** Sets RECIPROCAL to that of the number at an address. */
function invertPivot(at: usize, gap: usize): void {
  Exact.storeReciprocal(v128.load64_splat(at), v128.load64_splat(at + gap), RECIPROCAL, 16);
}

/** Sets MULTIPLIER to RECIPROCAL times the number at an address. */
function divideByPivot(at: usize, gap: usize): void {
  v128.store(MULTIPLIER, f64x2.splat(0));
  addMultipleDD(1, load<f64>(RECIPROCAL), load<f64>(RECIPROCAL, 16), at, gap, MULTIPLIER, 8);
}

function storeMultiplier(at: usize, gap: usize): void {
  store<f64>(at, load<f64>(MULTIPLIER));
  store<f64>(at + gap, load<f64>(MULTIPLIER, 8));
}

/**
 * Eliminates the unknowns from `from` on, which leaves the residual Gram matrix in the responses' rows.
 *
 * Row p of L⁻¹ is the combination that leaves only √dₚ of column p. To know its size without forming it,
 * two random right-hand sides are solved along the way. They are the `probes`, in pairs.
 *
 * Layout    verdicts: a 32-bit integer for each unknown: 1 to keep it, −1 to leave it out, 0 if open.
 * Cost      About (band + border)²/2 multiply-adds for each unknown.
 * Accuracy  That of double-double, or if it is `rounded` that of Cholesky's method in doubles.
 * Returns   The first open column whose √dₚ is at most `suspicion` times a probe, or else the number of
 *           unknowns. The caller gives its verdict on that column, and resumes from it.
 */
export function eliminate(
  matrix: usize,
  from: usize,
  verdicts: usize,
  probes: usize,
  suspicion: f64,
  rounded: bool,
): usize {
  const g = changetype<Band>(matrix);
  for (let p = from; p < g.unknowns; p++) {
    const verdict = load<i32>(verdicts + p * 4);
    if (verdict < 0) {
      memory.fill(g.data + p * g.stride, 0, g.stride);
      memory.fill(g.data + p * g.stride + g.gap, 0, g.stride);
      continue;
    }
    const size = max(abs(load<f64>(probes + p * 16)), abs(load<f64>(probes + p * 16, 8)));
    if (verdict == 0 && !(sqrt(load<f64>(g.entry(p, p))) > suspicion * size)) return p;
    eliminateOne(g, p, probes, rounded);
  }
  return g.unknowns;
}

function eliminateOne(g: Band, p: usize, probes: usize, rounded: bool): void {
  invertPivot(g.entry(p, p), g.gap);
  for (let j = g.next(p, p); j < g.width; j = g.next(p, j)) {
    const entry = g.entry(p, j);
    if (load<f64>(entry) == 0) continue;
    divideByPivot(entry, g.gap);
    const high = -load<f64>(MULTIPLIER);
    const row = min(j, g.lastRow);
    const end = j < g.lastRow ? g.width : j + 1;
    // The border takes a term from every row of the band, which is too many to round.
    const gap: usize = rounded && (j < g.banded || p >= g.banded) ? 0 : g.gap;
    g.addRow(p, p, j, end, high, -load<f64>(MULTIPLIER, 8), g.near(row), g.far(row), gap);
    storeMultiplier(entry, g.gap);
    const probe = probes + j * 16;
    v128.store(probe, Lanes.madd(f64x2.splat(high), v128.load(probes + p * 16), v128.load(probe)));
  }
}

/** An entry of a null vector is taken for zero below this share of the largest. */
const NEGLIGIBLE: f64 = 1e-22;

/**
 * Writes row p of L⁻¹ into a vector of zeros, given that the columns before p are eliminated. Within the band it
 * stops where the entries, each times its `sizes`, have died away. Returns the first position that it wrote.
 */
export function dependence(matrix: usize, p: usize, sizes: usize, x: usize, gap: usize): usize {
  const l = changetype<Band>(matrix);
  store<f64>(x + p * 8, 1);
  let largest = load<f64>(sizes + p * 8);
  let last = p;
  let i = p;
  while (i > 0 && (p >= l.banded || last - i < l.band - 1)) {
    i--;
    l.addDot(i, i + 1, p + 1, x, x, gap, -1, x + i * 8);
    const size = abs(load<f64>(x + i * 8)) * load<f64>(sizes + i * 8);
    largest = max(largest, size);
    if (size > NEGLIGIBLE * largest) last = i;
  }
  return i;
}

/** x ← D^−½·L⁻¹x, which is R⁻ᵀx for the triangular factor R = D^½·Lᵀ. */
export function solveBandTransposed(matrix: usize, x: usize, gap: usize): void {
  const l = changetype<Band>(matrix);
  for (let p: usize = 0, end = l.unknowns; p < end; p++) {
    const high = load<f64>(x + p * 8);
    if (high != 0) l.addRow(p, p, p + 1, end, -high, -load<f64>(x + p * 8 + gap), x, x, gap);
    // The root only has to be the same here and in `solveBand`, where its square is made good.
    const pivot = load<f64>(l.entry(p, p));
    store<f64>(RECIPROCAL, pivot > 0 ? 1 / sqrt(pivot) : 0);
    store<f64>(RECIPROCAL, 0, 16);
    divideByPivot(x + p * 8, gap);
    storeMultiplier(x + p * 8, gap);
  }
}

/** x ← R⁻¹x. */
export function solveBand(matrix: usize, x: usize, gap: usize): void {
  const l = changetype<Band>(matrix);
  for (let end = l.unknowns, p = end; p-- > 0;) {
    const diagonal = l.entry(p, p);
    const pivot = load<f64>(diagonal);
    v128.store(MULTIPLIER, f64x2.splat(0));
    if (pivot > 0) {
      addMultipleDD(1, 1 / sqrt(pivot), 0, diagonal, l.gap, MULTIPLIER, 8);
      invertPivot(MULTIPLIER, 8);
      divideByPivot(x + p * 8, gap);
    }
    storeMultiplier(x + p * 8, gap);
    l.addDot(p, p + 1, end, x, x, gap, -1, x + p * 8);
  }
}

/**
 * Writes those entries of Z = G⁻¹ that the shape stores, into a `Band` of zeros. By Takahashi's
 * equations, Z = D⁻¹L⁻¹ + (I − Lᵀ)Z, each row of them needs only those of the later rows.
 *
 * Cost  Twice that of elimination.
 */
export function invertBand(matrix: usize, inverse: usize, rounded: bool): void {
  const l = changetype<Band>(matrix);
  for (let p = l.unknowns; p-- > 0;) {
    if (load<f64>(l.entry(p, p)) > 0) invertRow(l, changetype<Band>(inverse), p, rounded);
  }
}

function invertRow(l: Band, z: Band, p: usize, rounded: bool): void {
  const gap: usize = rounded ? 0 : z.gap;
  const end = l.unknowns;
  for (let k = l.next(p, p); k < end; k = l.next(p, k)) {
    const at = l.entry(p, k);
    const high = load<f64>(at);
    if (high != 0) z.addRow(p, k, k, end, -high, -load<f64>(at + l.gap), z.near(p), z.far(p), gap);
    l.addDot(p, k + 1, end, z.near(k), z.far(k), gap, -1, z.entry(p, k));
  }
  const diagonal = z.entry(p, p);
  invertPivot(l.entry(p, p), l.gap);
  store<f64>(diagonal, load<f64>(RECIPROCAL));
  store<f64>(diagonal + z.gap, load<f64>(RECIPROCAL, 16));
  l.addDot(p, p + 1, end, z.near(p), z.far(p), gap, -1, diagonal);
}
