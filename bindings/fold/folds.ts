// The two ways to reduce rows to a triangle.

import type { Combination, Step } from "../coordinates/coordinates.js";
import { factorRows } from "../model/symmetric.js";
import { tabulate } from "../numbers.js";
import { Panel, TILE_ROWS } from "../wasm/panel.js";
import { kernels, scoped } from "../wasm/workspace.js";
import { foldCorner, Triangle, type TriangleShape } from "./triangle.js";

export interface Fold {
  readonly method: "qr" | "cholesky";

  /** Folds the rows of a panel, which it may destroy, into a triangle in the workspace. */
  absorb(shape: TriangleShape, rows: number, panel: Panel, triangle: Panel): void;

  /** The same for the rows behind another triangle. */
  add(shape: TriangleShape, other: Panel, triangle: Panel): void;

  /** The triangle of the same rows after steps on their columns. */
  transform(triangle: Triangle, steps: readonly Step[]): Triangle;

  /** The triangle of any combinations of its columns. The last are its responses, in any order. */
  recombine(triangle: Triangle, combinations: readonly Combination[]): Triangle;

  /** The triangle in Householder form, or the column at which that proved impossible. */
  factor(triangle: Triangle): Triangle | number;
}

/** How many rows of a triangle are merged at a time, each group skipping its leading zeros. */
const MERGE_ROWS = 128;

/** Backward stable. */
export const householder: Fold = {
  method: "qr",

  absorb(shape, rows, panel, triangle) {
    const { at, count, stride } = panel;
    kernels.householderFold(rows, shape.unknowns, count, at, stride, triangle.at, triangle.stride);
    foldCorner(shape, rows, panel, triangle);
  },

  add: (shape, other, r) =>
    scoped(() => {
      const { unknowns } = shape;
      const columns = Panel.allocate(r.length, unknowns > MERGE_ROWS ? TILE_ROWS : unknowns);
      for (let k = 0; k < unknowns; k += MERGE_ROWS) {
        const rows = Math.min(MERGE_ROWS, unknowns - k);
        const [from, width] = [columns.address(k), r.length - k];
        kernels.transpose(rows, width, other.address(k, k), other.stride, from, columns.stride);
        kernels.householderFold(
          rows,
          unknowns - k,
          width,
          from,
          columns.stride,
          r.address(k, k),
          r.stride,
        );
        foldCorner(shape, rows, columns, r);
      }
      addRows(other.slice(unknowns), r.slice(unknowns));
    }),

  transform: (triangle, steps) => triangle.afterSteps(steps),

  recombine: (triangle, combinations) =>
    scoped(() => {
      const old = triangle.columns();
      const columns = Panel.allocate(combinations.length, old.length);
      combinations.forEach((combination, k) => {
        for (const [from, factor] of combination)
          kernels.axpy(old.length, factor, old.address(from), columns.address(k));
      });
      // The corner comes out right if it is taken for that of a Gram matrix.
      const result = gram.recombine(
        triangle,
        combinations.map((own, k) => (k < columns.count - triangle.shape.responses ? [] : own)),
      );
      const r = result.upload();
      householder.absorb(result.shape, old.length, columns, r);
      return new Triangle(result.shape, r.save());
    }),

  factor: (triangle) => triangle,
};

/** Half the work, but it squares the condition number. */
export const gram: Fold = {
  method: "cholesky",

  absorb(shape, rows, panel, triangle) {
    const { at, count, stride } = panel;
    kernels.gramFold(rows, shape.unknowns, count, at, stride, 1, triangle.at, triangle.stride);
    foldCorner(shape, rows, panel, triangle);
  },

  add: (_, other, triangle) => addRows(other, triangle),

  transform: (triangle, steps) => triangle.afterSymmetricSteps(steps),

  recombine(triangle, combinations) {
    const result = new Triangle({
      ...triangle.shape,
      unknowns: combinations.length - triangle.shape.responses,
    });
    result.eachEntry((at, i, j) => {
      for (const [a, first] of combinations[i]) {
        for (const [b, second] of combinations[j])
          result.data[at] += first * second * triangle.data[triangle.index(a, b)];
      }
    });
    return result;
  },

  factor: (triangle) =>
    scoped(() => {
      const { shape } = triangle;
      const r = triangle.upload();
      // A column of zeros is no failure. It passes through with a borrowed pivot.
      const empty = tabulate(shape.unknowns, (k) => k).filter((k) => r.get(k, k) === 0);
      for (const k of empty) r.set(k, k, 1);
      const stopped = factorRows(r, shape.unknowns);
      if (stopped >= 0) return stopped;
      for (const k of empty) r.set(k, k, 0);
      foldCorner(shape, shape.unknowns, r.slice(0, shape.unknowns).transposed(), r, -1);
      return new Triangle(shape, r.save());
    }),
};

export const FOLDS = { qr: householder, cholesky: gram };

function addRows(other: Panel, sum: Panel): void {
  kernels.axpy((sum.count * sum.stride) / 8, 1, other.at, sum.at);
}

/** The triangle of two sets of rows together. */
export function merge(fold: Fold, a: Triangle, b: Triangle): Triangle {
  return scoped(() => {
    const sum = a.upload();
    fold.add(a.shape, b.upload(), sum);
    return new Triangle(a.shape, sum.save());
  });
}

/** The combinations that put the columns in this order. */
export function reordering(order: readonly number[]): Combination[] {
  return order.map((from) => [[from, 1]]);
}
