// Polynomials and splines, rewritten in powers or in Newton's form. The arithmetic is in double-double, so
// each coefficient is rounded only once.

import { type DoubleDouble, minus, over, plus, sumOf, times } from "../../core/double-double.js";
import { apply, type Expression, number } from "../../core/expression/expression.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import type { Splines } from "../../design/bases/bspline.js";
import type { Orthonormal } from "../../design/formula/variables.js";
import type { AffineMap } from "../../design/preconditioning/affine-map.js";
import type { Chebyshev } from "../../design/preconditioning/chebyshev.js";
import {
  about,
  type Atom,
  type Family,
  type Form,
  MAX_EXPONENT,
  type Piece,
  quotient,
  type Series,
  shortest,
} from "./family.js";

/** Up to this degree, the powers of the distance from a knot cancel by less than two digits. */
const MAX_PLAIN_SPLINE = 5;

const ZERO: DoubleDouble = [0, 0];
const ONE: DoubleDouble = [1, 0];

/** Its coefficients in some Newton basis. */
type Polynomial = readonly DoubleDouble[];

const scaled = (p: Polynomial, factor: DoubleDouble): Polynomial => p.map((c) => times(c, factor));

const added = (p: Polynomial, q: Polynomial): Polynomial =>
  tabulate(Math.max(p.length, q.length), (j) => plus(p[j] ?? ZERO, q[j] ?? ZERO));

function ratio(a: DoubleDouble, [b, low]: DoubleDouble): DoubleDouble {
  return times(over(a, b), sumOf(1, -low / b));
}

/** N₀ = 1 and Nⱼ₊₁ = Nⱼ·(x − xⱼ)/h, for use on an interval. With all its nodes alike, these are powers. */
class NewtonBasis {
  /** 1 unless the coefficients would leave their range. */
  private readonly h: number;
  /** Brings h near 1. */
  private readonly scale: number;

  constructor(
    private readonly nodes: readonly number[],
    private readonly centre: number,
    private readonly radius: number,
  ) {
    const fits = Math.abs(Math.log2(radius / 2)) * nodes.length <= MAX_EXPONENT;
    this.h = fits ? 1 : shortest(radius / 2, radius / 64);
    this.scale = 2 ** -exponentOf(this.h);
  }

  /** At Leja's points, each as far as can be from those before, which keeps the form stable at any degree. */
  static stable(degree: number, centre: number, radius: number): NewtonBasis {
    const grid = tabulate(4 * degree + 1, (k) => Math.cos((Math.PI * k) / (4 * degree)));
    let [next, distances] = [0, grid.map(() => 1)];
    const nodes = tabulate(degree, () => {
      const t = next;
      distances = distances.map((product, k) => product * 2 * Math.abs(grid[k] - t));
      next = grid[distances.indexOf(Math.max(...distances))];
      return shortest(centre + radius * t, radius / (4 * degree * degree));
    });
    return new NewtonBasis(nodes, centre, radius);
  }

  /** p·(x − root)/(high − low) */
  timesLine(p: Polynomial, root: number, low: number, high: number): Polynomial {
    const { nodes, h, scale } = this;
    const gap = (a: number, b: number): DoubleDouble => sumOf(a * scale, -b * scale);
    const same = p.map((c, j) => times(c, gap(nodes[j], root)));
    return scaled(added(same, [ZERO, ...scaled(p, [h * scale, 0])]), ratio(ONE, gap(high, low)));
  }

  piece(x: Expression, columns: readonly (readonly [number, Polynomial])[]): Piece {
    const { nodes, centre, radius, h } = this;
    const powers = nodes.every((node) => node === nodes[0]);
    const chain = nodes.map((node, j): [Atom, Expression] => {
      const factor = quotient(about(x, node), h);
      const expression = j > 0 ? apply("power", factor, number(j + 1)) : factor;
      // At Leja's points the products grow like the powers of half the radius, but for a modest multiple.
      const size = powers
        ? ((Math.abs(node - centre) + radius) / h) ** (j + 1)
        : 4 * (j + 1) * (radius / 2 / h) ** (j + 1);
      return [{ expression, size }, factor];
    });
    const series = (p: Polynomial): Series => p.map((c, j) => [chain[j - 1]?.[0] ?? null, c]);
    return {
      columns: new Map(columns.map(([k, p]) => [k, series(p)])),
      chain: powers ? undefined : chain,
    };
  }
}

const powersAbout = (origin: number, degree: number, centre: number, radius: number): NewtonBasis =>
  new NewtonBasis(new Array<number>(degree).fill(origin), centre, radius);

/** Some polynomials on an interval: in raw powers, in centred ones, or in Newton's form. */
function formsOf(
  x: Expression,
  degree: number,
  centre: number,
  radius: number,
  columnsIn: (basis: NewtonBasis) => [number, Polynomial][],
): Form[] {
  return [
    powersAbout(0, degree, centre, radius),
    powersAbout(shortest(centre, radius / 8), degree, centre, radius),
    NewtonBasis.stable(degree, centre, radius),
  ].map((basis) => [basis.piece(x, columnsIn(basis))]);
}

export function polynomialFamily(x: Expression, { size, mapping }: Chebyshev): Family {
  const { affineMap, gain } = mapping;
  const [degree, unit] = [size - 1, 1 / affineMap.scale];
  const [centre, radius] = [affineMap.offset * unit, unit / gain];
  const forms = formsOf(x, degree, centre, radius, (basis) => {
    // T₁ = t·T₀, and after that Tₖ = 2t·Tₖ₋₁ − Tₖ₋₂.
    const series: Polynomial[] = [[ONE]];
    for (let k = 1; k <= degree; k++) {
      const product = basis.timesLine(series[k - 1], centre, 0, unit);
      const older = scaled(series[k - 2] ?? [], [-1, 0]);
      series.push(added(scaled(product, [Math.min(k, 2) * gain, 0]), older));
    }
    return [...series.entries()].slice(1);
  });
  return { x, forms, size: 1, local: false };
}

/** Column k is the polynomial of degree k + 1, under its map. */
export function orthonormalFamily(
  x: Expression,
  { range: [low, high], mean, root, steps }: Orthonormal,
  maps: readonly AffineMap[],
): Family {
  const forms = formsOf(x, steps.length, low / 2 + high / 2, high / 2 - low / 2, (basis) => {
    const series: Polynomial[] = [[ONE]];
    return steps.map(([alpha, beta], k) => {
      const lower = added(
        scaled(series[k], [alpha, 0]),
        scaled(series[k - 1] ?? [], [steps[k - 1]?.[1], 0]),
      );
      series.push(
        added(basis.timesLine(series[k], mean, 0, beta), scaled(lower, over([-1, 0], beta))),
      );
      const { scale, offset } = maps[k];
      return [k, added(scaled(series[k + 1], over([scale, 0], root)), [[-offset, 0]])];
    });
  });
  return { x, forms, size: Math.max(...maps.map(({ scale }) => scale)) / root, local: false };
}

/** The B-splines from number `span` on, by the recurrence of Cox and de Boor. */
function splinesOn(span: number, { degree, effective }: Splines, basis: NewtonBasis): Polynomial[] {
  const knot = (k: number): number => effective[Math.max(0, Math.min(k, effective.length - 1))];
  let splines: Polynomial[] = [[ONE]];
  for (let order = 1; order <= degree; order++) {
    const next: Polynomial[] = [[]];
    splines.forEach((p, j) => {
      const [low, high] = [knot(span + j + 1 - order), knot(span + j + 1)];
      next[j] = added(next[j], basis.timesLine(p, high, high, low));
      next.push(basis.timesLine(p, low, low, high));
    });
    splines = next;
  }
  return splines;
}

/** The natural splines that B-spline j has a share in. See core/natural-splines.ts. */
function naturalShares(j: number, breaks: readonly number[]): [k: number, share: DoubleDouble][] {
  const last = breaks.length - 1;
  if (j !== 1 && j !== last + 1) return [[Math.max(0, Math.min(j - 1, last)), ONE]];
  const [end, step] = j === 1 ? [0, 1] : [last, -1];
  const scale = 2 ** -exponentOf(breaks[last] / 2 - breaks[0] / 2);
  const distance = (k: number): DoubleDouble =>
    sumOf(breaks[end + k * step] * scale, -breaks[end] * scale);
  const theta = last > 1 ? ratio(distance(1), plus(distance(1), distance(2))) : over(ONE, 3);
  return [
    [end, minus(ONE, theta)],
    [end + step, theta],
  ];
}

/** A polynomial between each knot and the next, and for a natural spline a line beyond each end. */
export function splineFamily(x: Expression, splines: Splines): Family {
  const { degree, natural, effective: breaks, constant } = splines;
  const [first] = splines.extent;
  const last = breaks.length - 1;

  /** That of a span, about an origin and as far as some power. */
  function piece(span: number, origin: number, highest: number): Piece {
    const radius = breaks[span + 1] / 2 - breaks[span] / 2;
    const centre = breaks[span] + radius;
    const basis =
      degree > MAX_PLAIN_SPLINE
        ? NewtonBasis.stable(degree, centre, radius)
        : powersAbout(origin, degree, centre, radius);
    const columns = new Map<number, Polynomial>();
    splinesOn(span, splines, basis).forEach((p, j) => {
      for (const [k, share] of natural
        ? naturalShares(span + j, breaks)
        : [[span + j, ONE] as const]) {
        const own = scaled(p.slice(0, highest + 1), share);
        columns.set(first + k, added(columns.get(first + k) ?? [], own));
      }
    });
    columns.delete(constant);
    return { ...basis.piece(x, [...columns]), from: origin };
  }

  const spans = tabulate(last, (span) => span).filter((span) => breaks[span] < breaks[span + 1]);
  let pieces = spans.map((span) => piece(span, breaks[span], degree));
  if (natural) {
    const below = piece(0, breaks[0], 1);
    pieces = last === 1 ? [below] : [below, ...pieces, piece(last - 1, breaks[last], 1)];
  }
  return { x, forms: [pieces], size: 1, local: true };
}
