import { addDots, pad, TILE } from "./micro";

/** So many entries of a group stay in the first-level cache, and of so many vectors in the second. */
const ENTRIES: usize = 512;
const VECTORS: usize = 64;

/**
 * c[i][j] += sign·aᵢᵀbⱼ, for vectors of n entries. They are packed at a tile's stride, where the
 * micro-kernel is fastest, so they may lie anywhere and need no slack.
 *
 * Scratch   68 columns of a tile at work.
 * Cost      2·n·aCount·bCount flops.
 */
export function addInnerProducts(
  n: usize,
  aCount: usize,
  a: usize,
  aStride: usize,
  bCount: usize,
  b: usize,
  bStride: usize,
  sign: f64,
  c: usize,
  cStride: usize,
  work: usize,
): void {
  const packed = work + 4 * TILE;
  for (let start: usize = 0; start < n; start += ENTRIES) {
    const length = min(ENTRIES, n - start);
    for (let j: usize = 0; j < bCount; j += VECTORS) {
      const count = min(VECTORS, bCount - j);
      pack(length, count, b + j * bStride + start * 8, bStride, packed);
      for (let i: usize = 0; i < aCount; i += 4) {
        const width = min<usize>(4, aCount - i);
        const bytes = pack(length, width, a + i * aStride + start * 8, aStride, work);
        addDots(width, count, bytes, work, packed, TILE, sign, c + i * cStride + j * 8, cStride);
      }
    }
  }
}

function pack(n: usize, count: usize, from: usize, stride: usize, to: usize): usize {
  for (let k: usize = 0; k < count; k++) memory.copy(to + k * TILE, from + k * stride, n * 8);
  return pad(n, count, to, TILE);
}
