import { multiply } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { Panel } from "../../core/panel.js";
import { allocateStarts, combineStarts } from "../../core/sparse-ops.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import { scaled } from "./derivative.js";
import { Product } from "./product.js";
import type { Form, Inputs, WorkingBasis } from "./working-basis.js";

/** Every column of one member times every column of another. It is sparse if either is. */
export class Tensor extends Product {
  override stencils(inputs: Inputs, height: number, form: Form): Stencil[] {
    if (!this.sparse) return super.stencils(inputs, height, form);
    const [left, right] = this.split(inputs).map((own, m) =>
      this.members[m].stencils(own, height, form),
    );
    return left.flatMap((a) =>
      right.map((b) => multiplyStencils(a, b, this.members[1].size, height)),
    );
  }

  protected override differentiate(inputs: Inputs, height: number, by: Inputs): Stencil[] {
    const { size } = this.members[1];
    return this.leibniz(inputs, height, by).flatMap(([multiple, [left, right]]) =>
      left.flatMap((a) =>
        right.map((b) => scaled(multiplyStencils(a, b, size, height), () => multiple)),
      ),
    );
  }

  protected override withMembers(members: readonly WorkingBasis[]): Tensor {
    return new Tensor(this.parts, members, this.products);
  }
}

/** @param size How many columns b's member has. */
export function multiplyStencils(a: Stencil, b: Stencil, size: number, height: number): Stencil {
  const places = b.columns.length;
  const columns = new Int32Array(a.columns.length * places);
  a.columns.forEach((i, first) =>
    b.columns.forEach((j, second) => {
      columns[first * places + second] = i < 0 || j < 0 ? -1 : i * size + j;
    }),
  );
  const pairs = a.offsets.flatMap((_, i) => b.offsets.map((_, j) => [i, j]));
  const starts = allocateStarts(height);
  const [left, right] = [a, b].map(({ offsets }) => DDPanel.allocate(offsets.length, height));
  return {
    offsets: pairs.map(([i, j]) => a.offsets[i] * places + b.offsets[j]),
    columns,
    starts,
    evaluate(rows, roots, out: Panel) {
      a.evaluate(rows, roots, left.high);
      b.evaluate(rows, null, right.high);
      pairs.forEach(([i, j], k) =>
        multiply(rows, left.address(i), right.address(j), out.address(k)),
      );
      combineStarts(rows, a.starts, places, b.starts, starts);
    },
    evaluateDD(rows, out) {
      a.evaluateDD(rows, left);
      b.evaluateDD(rows, right);
      pairs.forEach(([i, j], k) => {
        out.copy(k, left, i);
        out.multiply(rows, k, right, j);
      });
      combineStarts(rows, a.starts, places, b.starts, starts);
    },
  };
}
