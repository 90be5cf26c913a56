import { heap, kernels, scratch } from "../../core/workspace.js";

/** Σw and Σ ln w over the positive entries of a column of a tile. */
export function sumWeights(rows: number, weights: number): { sum: number; logarithm: number } {
  const at = scratch(4) / 8;
  kernels.sumWeights(rows, weights, 8 * at);
  return {
    sum: heap[at],
    logarithm: heap[at + 1] * Math.LN2 + Math.log(heap[at + 2]) + Math.log(heap[at + 3]),
  };
}
