// Integrals of the products of one predictor's functions.

import { type DoubleDouble, plus, times } from "../../../core/double-double.js";
import { exponentOf, tabulate, timesPowerOfTwo } from "../../../core/numbers.js";
import { Panel, TILE_ROWS } from "../../../core/panel.js";
import { integers, scoped } from "../../../core/workspace.js";
import { Splines } from "../../../design/bases/bspline.js";

/** Stands for the constant function, among the columns of a working basis. */
export const ONES = -1;

/** An inner product of two columns. */
export type InnerProduct = (i: number, j: number) => DoubleDouble;

type Node = readonly [x: number, weight: number];

/** The rule of n points on [0, 1], by Newton's method on Legendre's polynomial. */
function gaussLegendre(n: number): Node[] {
  return tabulate(n, (k): Node => {
    let [x, slope] = [Math.cos((Math.PI * (k + 0.75)) / (n + 0.5)), 0];
    for (let step = 0; step < 8; step++) {
      let [previous, value] = [1, x];
      for (let j = 2; j <= n; j++)
        [previous, value] = [value, ((2 * j - 1) * x * value - (j - 1) * previous) / j];
      slope = (n * (x * value - previous)) / (x * x - 1);
      x -= value / slope;
    }
    return [(1 - x) / 2, 1 / ((1 - x * x) * slope * slope)];
  });
}

/** Integrals are over x divided by 2 to this power, which is about the width of the domain. */
export function widthExponent({ effective }: Splines): number {
  return exponentOf(effective[effective.length - 1] / 2 - effective[0] / 2);
}

/** The same splines in that unit. A distant domain moves to zero, which is exact, and leaves room for nodes between close knots. */
function standardised(splines: Splines): Splines {
  const { degree, natural, effective, size, constant } = splines;
  const [low, high] = [effective[0], effective[effective.length - 1]];
  const origin = (low > 0 && high <= 2 * low) || (high < 0 && low >= 2 * high) ? low : 0;
  const exponent = widthExponent(splines);
  const breaks = effective.map((x) => timesPowerOfTwo(x - origin, -exponent));
  return new Splines("", degree, natural, breaks, size, constant);
}

/**
 * ∫BᵢBⱼ for a derivative of the splines, times `scale`, by a rule that is exact on each span.
 *
 * The products are summed in double-double. The entries for second derivatives exceed the least
 * eigenvalue by the fourth power of the knots, so that rounding them would penalise straight lines.
 */
function integrate(splines: Splines, order: 0 | 2, scale: number): InnerProduct {
  const { degree, effective: breaks, size } = splines;
  const rule = gaussLegendre(degree - order + 1);
  const [nodes, roots]: number[][] = [[], []];
  for (let k = 1; k < breaks.length; k++) {
    const width = breaks[k] - breaks[k - 1];
    for (const [x, weight] of width > 0 ? rule : []) {
      nodes.push(breaks[k - 1] + x * width);
      roots.push(Math.sqrt(weight * width * scale));
    }
  }

  const band = degree + 1;
  const sums = new Array<DoubleDouble>(size * band).fill([0, 0]);
  const totals = new Float64Array(size);
  scoped(() => {
    const [x, weights] = tabulate(2, () => Panel.allocate(1, TILE_ROWS));
    const [stencil] = splines.derivative([x.at], TILE_ROWS, new Array<number>(order).fill(x.at));
    if (!stencil) return;
    const { offsets, columns, starts } = stencil;
    const values = Panel.allocate(offsets.length, TILE_ROWS);
    for (let first = 0; first < nodes.length; first += TILE_ROWS) {
      const rows = Math.min(TILE_ROWS, nodes.length - first);
      x.view(0).set(nodes.slice(first, first + rows));
      weights.view(0).set(roots.slice(first, first + rows));
      stencil.evaluate(rows, weights.at, values);
      for (let row = 0; row < rows; row++) {
        const start = integers[starts / 4 + row];
        for (let a = 0; a < offsets.length; a++) {
          const [i, value] = [columns[start + a], values.get(a, row)];
          if (i < 0) continue;
          totals[i] += value * roots[first + row];
          for (let b = a; b < offsets.length; b++) {
            const at = i * band + b - a;
            sums[at] = plus(sums[at], times([value, 0], [values.get(b, row), 0]));
          }
        }
      }
    }
  });
  return (a, b) => {
    const [i, j] = [Math.min(a, b), Math.max(a, b)];
    if (i === ONES) return [order > 0 ? 0 : j === ONES ? 1 : totals[j], 0];
    return j - i < band ? sums[i * band + j - i] : [0, 0];
  };
}

/** ∫Bᵢ″Bⱼ″ over the domain. */
export function curvatures(splines: Splines): InnerProduct {
  return integrate(standardised(splines), 2, 1);
}

/** The mean of BᵢBⱼ over the domain. */
export function splineMeans(splines: Splines): InnerProduct {
  const own = standardised(splines);
  return integrate(own, 0, 1 / (own.effective[own.effective.length - 1] - own.effective[0]));
}

/** The same for the indicators of a factor, over its levels. */
export function levelMeans(levels: number): InnerProduct {
  return (i, j) => [
    i === ONES && j === ONES ? 1 : i === ONES || j === ONES || i === j ? 1 / levels : 0,
    0,
  ];
}
