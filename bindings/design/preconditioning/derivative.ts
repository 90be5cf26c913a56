// What the derivatives of working bases have in common. Each is a sum of stencils, and none at all if it is zero.

import { axpy, rescale } from "../../core/blas.js";
import { Panel } from "../../core/panel.js";
import { integers, scoped, view } from "../../core/workspace.js";
import { isDense, type Stencil } from "../../linalg/sparse/stencil.js";

/** The same places with other values. Derivatives are only predicted, so they have no more than double precision. */
export function withValues(stencil: Stencil, evaluate: Stencil["evaluate"]): Stencil {
  return {
    ...stencil,
    evaluate,
    evaluateDD(rows, out) {
      out.halves.fill(0);
      evaluate(rows, null, out.high);
    },
  };
}

/** Each of a stencil's values times a factor. */
export function scaled(stencil: Stencil, factorOf: (k: number) => number): Stencil {
  return withValues(stencil, (rows, roots, out) => {
    stencil.evaluate(rows, roots, out);
    stencil.offsets.forEach((_, k) => rescale(rows, factorOf(k), out.address(k)));
  });
}

type Share = readonly [multiple: number, by: readonly (readonly number[])[]];

/** Leibniz's rule: the ways to share out a derivative among factors with these inputs, and how often each occurs. */
export function leibniz(by: readonly number[], factors: readonly (readonly number[])[]): Share[] {
  let shares: Share[] = [[1, factors.map(() => [])]];
  for (const input of by) {
    const next = new Map<string, Share>();
    for (const [multiple, earlier] of shares) {
      factors.forEach((inputs, m) => {
        if (!inputs.includes(input)) return;
        const later = earlier.map((own, k) => (k === m ? [...own, input] : own));
        const key = later.join(";");
        next.set(key, [multiple + (next.get(key)?.[0] ?? 0), later]);
      });
    }
    shares = [...next.values()];
  }
  return shares;
}

/** Writes the sum of some stencils with all its zeros. */
export function writeStencils(rows: number, stencils: readonly Stencil[], out: Panel): void {
  out.fill(0);
  for (const stencil of stencils) {
    scoped(() => {
      const { offsets, columns, starts } = stencil;
      const values = Panel.allocate(offsets.length, out.length);
      stencil.evaluate(rows, null, values);
      offsets.forEach((offset, k) => {
        if (isDense(stencil) && columns[offset] >= 0)
          return axpy(rows, 1, values.address(k), out.address(columns[offset]));
        const [own, sums, stride] = [
          values.view(k),
          view(out.at, (out.count * out.stride) / 8),
          out.stride >>> 3,
        ];
        const firsts = integers.subarray(starts / 4);
        for (let i = 0; i < rows; i++) {
          const column = columns[firsts[i] + offset];
          if (column >= 0) sums[column * stride + i] += own[i];
        }
      });
    });
  }
}
