// The powers of one column in a formula. In whatever order they come, they are never rounded.

import { axpy } from "../../core/blas.js";
import type { DDPanel } from "../../core/dd-panel.js";
import { tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { type ColumnOperation, inverted, transposed } from "../../linalg/column-operations.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import type { Mapping } from "../preconditioning/chebyshev.js";
import { withValues } from "../preconditioning/derivative.js";
import type { Inputs } from "../preconditioning/working-basis.js";
import { checkDegree } from "./arguments.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { interactions } from "./interactions.js";
import { linear } from "./linear.js";
import { namePower, Powers, powersOf } from "./polynomial.js";

/** For each power from 0 on, the others above 0 that come before it wherever it occurs. */
type Precedence = readonly (readonly number[])[];

/**
 * The operations that leave each of the Tₖ with no power of x but its own, the constant and those before it.
 * This is Gaussian elimination from the last power to the first, whose pivots keep the columns well conditioned.
 */
function nesting(before: Precedence, { affineMap, gain }: Mapping): ColumnOperation[] {
  const centre = affineMap.offset * gain;
  // The coefficients of each column in powers of t + centre, which is a multiple of x.
  const columns = [before.map((_, j) => Number(j === 0))];
  for (let k = 1; k < before.length; k++) {
    columns[k] = columns[k - 1].map(
      (own, j, last) =>
        Math.min(k, 2) * ((last[j - 1] ?? 0) - centre * own) - (columns[k - 2]?.[j] ?? 0),
    );
  }
  const operations: ColumnOperation[] = [];
  const add = (target: number, source: number, factor: number): void => {
    operations.push({ target, source, factor });
  };
  const degrees = [...before.keys()].slice(1);
  for (const j of [...degrees].sort((a, b) => before[b].length - before[a].length)) {
    const size = (k: number): number => Math.abs(columns[k][j]);
    const pivot = before[j].reduce((best, k) => (size(k) > size(best) ? k : best), j);
    if (pivot !== j) {
      // Three additions exchange two columns, but for a sign.
      add(j, pivot, 1);
      add(pivot, j, -1);
      add(j, pivot, 1);
      [columns[j], columns[pivot]] = [columns[pivot], columns[j].map((own) => -own)];
    }
    for (const k of degrees) {
      if (k === j || before[k].includes(j) || size(k) === 0) continue;
      const factor = -columns[k][j] / columns[j][j];
      add(k, j, factor);
      columns[k] = columns[k].map((own, i) => (i === j ? 0 : own + factor * columns[j][i]));
    }
  }
  return operations;
}

/** Chebyshev's polynomials, mixed so that they are nested in another order of the powers. */
class Reordered extends Powers {
  private readonly mixing: readonly ColumnOperation[];

  constructor(before: Precedence, mapping: Mapping) {
    super(before.length - 1, mapping);
    this.mixing = nesting(before, mapping);
  }

  private mix(rows: number, out: Panel): void {
    for (const { target, source, factor } of this.mixing)
      axpy(rows, factor, out.address(source), out.address(target));
  }

  override evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    super.evaluate(rows, inputs, roots, out);
    this.mix(rows, out);
  }

  override evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void {
    super.evaluateDD(rows, inputs, out);
    for (const { target, source, factor } of this.mixing) out.add(target, factor, out, source);
  }

  protected override differentiate(inputs: Inputs, height: number, by: Inputs): Stencil[] {
    return super.differentiate(inputs, height, by).map((stencil) =>
      withValues(stencil, (rows, roots, out) => {
        stencil.evaluate(rows, roots, out);
        this.mix(rows, out);
      }),
    );
  }

  protected override unmixing(): ColumnOperation[] {
    return [...transposed(this.mixing)];
  }

  protected override expansion(): ColumnOperation[] {
    return [...this.unmixing(), ...super.expansion()];
  }

  override changeTo(next: this): ColumnOperation[] {
    const change = super.changeTo(next);
    return change.length > 0 ? [...inverted(this.mixing), ...change, ...next.mixing] : change;
  }
}

/** `polynomial` for a single predictor, which keeps the monomials of several out of a bundle. */
export function rising(degree: number): ScalarBasis {
  return new Basis("scalar", { name: "polynomial", degree }, ([x]) => powersOf(x, degree));
}

/** The same terms, for a formula that takes them in another order. */
export function reordered(before: Precedence): ScalarBasis {
  const degree = checkDegree(before.length - 1);
  return new Basis("scalar", { name: "reordered", before }, ([x]) =>
    powersOf(x, degree, (mapping) => new Reordered(before, mapping)),
  );
}

/** Rising powers that make up no whole polynomial, and so cannot be centred. Each is a product of copies of x. */
export function powers(exponents: readonly number[]): ScalarBasis {
  const copies = tabulate(checkDegree(exponents.at(-1)), linear);
  const products = interactions(copies, {
    relative: [],
    variables: [],
    terms: exponents.map((own) => tabulate(own, (m) => [m])),
    names: [],
  });
  return new Basis("scalar", { name: "powers", exponents }, ([x], context) => ({
    ...products.bind([x], context),
    terms: exponents.map((own) => namePower(x, own)),
  }));
}
