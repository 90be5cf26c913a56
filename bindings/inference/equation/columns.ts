// Reads a working basis as products of the columns of families.

import { type DoubleDouble, over, sumOf } from "../../core/double-double.js";
import { apply, type Expression, number } from "../../core/expression/expression.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import { Splines } from "../../design/bases/bspline.js";
import { Waves } from "../../design/bases/fourier.js";
import type { AffineMap } from "../../design/preconditioning/affine-map.js";
import { Chebyshev } from "../../design/preconditioning/chebyshev.js";
import { type Leaf, leavesOf } from "../../design/preconditioning/leaves.js";
import { Shifted } from "../../design/preconditioning/shifted.js";
import type { WorkingBasis } from "../../design/preconditioning/working-basis.js";
import {
  about,
  type Atom,
  type Column,
  type Family,
  type Form,
  MAX_EXPONENT,
  product,
  quotient,
  type Series,
  shortest,
} from "./family.js";
import { orthonormalFamily, polynomialFamily, splineFamily } from "./polynomials.js";
import type { Vocabulary } from "./vocabulary.js";

/** A form with one piece, whose columns are these atoms themselves. */
function asAtoms(atoms: readonly Atom[]): Form {
  return [{ columns: new Map(atoms.map((atom, k): [number, Series] => [k, [[atom, [1, 0]]]])) }];
}

export function factorFamily(input: number, words: Vocabulary): Family {
  const [x, { levels = [] }] = [words.input(input), words.inputs[input]];
  const atoms = levels.map((level) => ({
    expression: apply("equal", x, words.level(level)),
    size: 1,
  }));
  return { x, forms: [asAtoms(atoms)], size: 1, local: true };
}

/** The angle is rounded in proportion to its size, unless whole periods are first taken off x. */
function waveFamily(x: Expression, { size, period, angle }: Waves, words: Vocabulary): Family {
  const form = (phase: Expression, largest: number): Form =>
    asAtoms(
      tabulate(size, (k) => {
        const harmonic = Math.ceil(k / 2);
        const turn = quotient(product(number(2 * harmonic), words.pi, phase), period);
        return { expression: apply(k % 2 ? "cos" : "sin", turn), size: 1 + 2 * harmonic * largest };
      }),
    );
  const reduced = words.bracketed(apply("modulo", x, number(period)));
  const forms = [form(x, angle), ...(angle > 2 * Math.PI ? [form(reduced, 2 * Math.PI)] : [])];
  return { x, forms, size: 1, local: false };
}

/** An input that was found to be constant, and so stands in for the ones. */
interface Ones {
  readonly atom: Atom;
  readonly level: number;
  /** Itself over its level. */
  readonly expression: Expression;
}

function onesOf(x: Expression, level: number): Ones {
  const expression = quotient(x, level);
  return Math.abs(exponentOf(level)) > MAX_EXPONENT
    ? { atom: { expression, size: 1 }, level: 1, expression }
    : { atom: { expression: x, size: Math.abs(level) }, level, expression };
}

/** The single column scale·x − offset, of about this size, raw or centred. */
function lineFamily(x: Expression, map: AffineMap, size: number, ones: Ones | null): Family {
  const { exponent, scale, offset } = map;
  const [centre, radius] = [offset / scale, size / scale];
  const h = Math.abs(exponent) > MAX_EXPONENT ? 1 / scale : 1;
  const forms = [0, shortest(centre, radius / 2)].map((origin): Form => {
    const expression = quotient(about(x, origin, ones?.expression), h);
    const atom = { expression, size: (Math.abs(origin - centre) + radius) / h };
    const intercept: DoubleDouble = over(sumOf(origin * scale, -offset), ones?.level ?? 1);
    const series: Series = [
      [ones?.atom ?? null, intercept],
      [atom, [h * scale, 0]],
    ];
    return [{ columns: new Map([[0, series.filter(([, [multiple]]) => multiple !== 0)]]) }];
  });
  return { x, forms, size, local: false };
}

/**
 * Each working column as a product.
 *
 * @param norms Their root mean squares on the data, or NaN.
 */
export function columnProducts(
  whole: WorkingBasis,
  norms: readonly number[],
  words: Vocabulary,
): Column[][] {
  const products = leavesOf(whole, [...words.inputs.keys()]);

  // Only a plain column may be of any size. It is measured in the products whose other factors are of order one.
  const sizes = new Map<number, number>();
  products.forEach((leaves, k) => {
    const [plain, ...others] = leaves.filter(([basis]) => basis instanceof Shifted);
    if (!plain || others.length > 0) return;
    const [basis, inputs, index] = plain;
    const input = inputs[index - (basis as Shifted).lead];
    sizes.set(input, Math.max(sizes.get(input) ?? 0, norms[k]));
  });

  function familyOf([basis, inputs, index]: Leaf, input: number): Family {
    const x = words.input(input);
    if (basis instanceof Chebyshev) return polynomialFamily(x, basis);
    if (basis instanceof Splines) return splineFamily(x, basis);
    if (basis instanceof Waves) return waveFamily(x, basis, words);
    if (!(basis instanceof Shifted)) return factorFamily(input, words);
    const { level, constant, affineMaps } = basis;
    const ones = level === null ? null : onesOf(words.input(inputs[constant]), level);
    if (!ones || index !== constant)
      return lineFamily(x, affineMaps[index], sizes.get(input) || NaN, ones);
    const series: Series = [[ones.atom, over([1, 0], ones.level)]];
    return { x, forms: [[{ columns: new Map([[0, series]]) }]], size: 1, local: false };
  }

  // Each input belongs to one family.
  const families: Family[] = [];
  return products.map((leaves) =>
    leaves.map((leaf) => {
      const [basis, inputs, index] = leaf;
      const [input, own] =
        basis instanceof Shifted ? [inputs[index - basis.lead], 0] : [inputs[0], index];
      const learned = words.frameColumn(input)?.orthonormal;
      if (!learned || !(basis instanceof Shifted) || basis.level !== null)
        return { family: (families[input] ??= familyOf(leaf, input)), index: own };
      // One by one, their recurrences would make a text that grows exponentially with the degree.
      const [all, degree] = learned;
      const [first, start] = [input - degree + 1, index - degree + 1];
      const maps = basis.affineMaps.slice(start, start + all.steps.length);
      families[first] ??= orthonormalFamily(words.input(first, all.x), all, maps);
      return { family: families[first], index: degree - 1 };
    }),
  );
}
