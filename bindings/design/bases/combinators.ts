// Bases made of other bases.

import { list, show } from "../../core/errors.js";
import { checkDenseTerms, checkTerms, fitsDense } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import { compose } from "../preconditioning/composite.js";
import { Joined } from "../preconditioning/joined.js";
import {
  allProducts,
  Product,
  type ProductFactor,
  type Products,
  someProducts,
} from "../preconditioning/product.js";
import { Tensor } from "../preconditioning/tensor.js";
import { combineSparsity, nonzerosOf } from "../sparsity.js";
import {
  Basis,
  type BindOptions,
  checkBasis,
  checkScalarBasis,
  type ScalarBasis,
} from "./basis.js";
import { INTERCEPT, type Part, type Predictor, scalarTerms, type Terms } from "./terms.js";

/** A column of x: its name, or its zero-based position. */
export type ColumnKey = string | number;

/** A basis on some of the columns, in the order given. Columns that no basis picks are never read. */
export function on<Kind extends Basis["kind"]>(
  columns: ColumnKey | readonly ColumnKey[],
  basis: Basis<Kind>,
): Basis<Kind> {
  const keys = (Array.isArray(columns) ? Array.from(columns) : [columns]).map((key: unknown) => {
    if (typeof key === "string" || (Number.isInteger(key) && (key as number) >= 0))
      return key as ColumnKey;
    throw new TypeError(`on() needs columns as names or zero-based positions, got ${show(key)}`);
  });
  const { description } = checkBasis("on()'s basis", basis);
  const pick = (predictors: readonly Predictor[], key: ColumnKey): Predictor => {
    const found =
      typeof key === "number" ? predictors[key] : predictors.find(({ name }) => name === key);
    if (found) return found;
    throw new RangeError(
      `on() finds no column ${show(key)} among ${list(predictors.map(({ name }) => name)) || "none"}`,
    );
  };
  return new Basis(
    basis.kind,
    { name: "on", columns: keys, bases: [description], outputs: description.outputs },
    (predictors, context) =>
      basis.bind(
        keys.map((key) => pick(predictors, key)),
        context,
      ),
  );
}

/** The terms of each basis in turn. Only the first constant is kept, and a later `bspline` loses its first term. */
export function concat(...bases: readonly ScalarBasis[]): ScalarBasis {
  if (bases.length === 0) throw new RangeError("concat() needs at least one basis, got none");
  bases.forEach((basis, k) => checkScalarBasis(`concat()'s basis ${k}`, basis));
  const descriptions = bases.map((basis) => basis.description);
  return new Basis("scalar", { name: "concat", bases: descriptions }, (predictors, context) => {
    const bind = (basis: Basis, constant: BindOptions["constant"]): Terms =>
      basis.bind(predictors, { ...context, constant });
    // A column that happens to be constant is looked for only if no basis has one.
    const first = bases.findIndex(
      (basis) => bind(basis, context.constant).groups[0][0].constant >= 0,
    );
    const own = first < 0 || context.constant === "added" ? context.constant : "none";
    const bound = bases.map((basis, k) => bind(basis, first < 0 || k === first ? own : "added"));
    const parts = bound.map(({ groups }) => groups[0][0]);
    const spared = parts.map(({ constant }, k) => (k === first ? -1 : constant));
    const kept = bound.map(({ terms }, k) => terms.filter((_, at) => at !== spared[k]));
    const terms = kept.flat();
    checkTerms(terms.length);
    const firsts = kept.map((_, k) => kept.slice(0, k).reduce((sum, own) => sum + own.length, 0));
    const termOf = (k: number, term: number): number => {
      const own = term - firsts[k];
      return own < 0 || own >= kept[k].length
        ? -1
        : own + Number(spared[k] >= 0 && own >= spared[k]);
    };
    const nonzeros = parts.reduce((sum, part) => sum + nonzerosOf(part), 0);
    const order = parts.flatMap(({ order = [] }, k) => {
      const place = (own: number): number =>
        own < 0 ? own : firsts[k] + own - Number(spared[k] >= 0 && own > spared[k]);
      return order.map(([lesser, greater]) => [place(lesser), place(greater)] as const);
    });
    return scalarTerms(terms, {
      size: terms.length,
      order: order.length > 0 ? order : undefined,
      sparsity: combineSparsity(parts, terms.length, nonzeros, termOf),
      inputs: parts.flatMap(({ inputs }) => inputs),
      constant: first < 0 ? -1 : firsts[first] + parts[first].constant,
      ...compose(parts, (members) => new Joined(parts, members, spared)),
    });
  });
}

/** @internal Some products of the terms of scalar bases. */
export function productTerms(
  bound: readonly Terms[],
  factors: readonly (readonly ProductFactor[])[],
): Terms {
  const parts = bound.map(({ groups }) => groups[0][0]);
  const products = someProducts(
    factors,
    parts.map(({ constant }) => constant),
  );
  const names = factors.map((product) =>
    product.map(([m, k]) => bound[m].terms[k]).reduce(nameProduct, INTERCEPT),
  );
  return scalarTerms(names, productPart(parts, products, Product));
}

/** @internal */
export function nameProduct(a: string, b: string): string {
  return a === INTERCEPT ? b : b === INTERCEPT ? a : `${a}*${b}`;
}

function productPart(parts: readonly Part[], products: Products, Kind: typeof Product): Part {
  if (parts.some(({ order }) => order))
    throw new TypeError("monotone cannot be combined with a product of bases");
  return {
    size: products.factors.length,
    inputs: parts.flatMap(({ inputs }) => inputs),
    constant: products.positionOf([]),
    ...compose(parts, (members) => new Kind(parts, members, products)),
  };
}

/** Every term of `a` times every term of `b`, with those of `b` running fastest. */
export function tensor(a: ScalarBasis, b: ScalarBasis): ScalarBasis {
  const bases = [a, b].map((basis, k) => checkScalarBasis(`tensor()'s basis ${k}`, basis));
  const descriptions = bases.map((basis) => basis.description);
  return new Basis("scalar", { name: "tensor", bases: descriptions }, (predictors, context) => {
    const bound = bases.map((basis) => basis.bind(predictors, { ...context, constant: "none" }));
    const parts = bound.map(({ groups }) => groups[0][0]);
    const [{ size: left }, { size: right }] = parts;
    const nonzeros = nonzerosOf(parts[0]) * nonzerosOf(parts[1]);
    if (!fitsDense(nonzeros)) checkDenseTerms(left * right);
    checkTerms(left * right);
    const terms = tabulate(left * right, (k) =>
      nameProduct(bound[0].terms[Math.floor(k / right)], bound[1].terms[k % right]),
    );
    const products = allProducts(
      [left, right],
      parts.map(({ constant }) => constant),
    );
    return scalarTerms(terms, {
      ...productPart(parts, products, Tensor),
      sparsity: combineSparsity(parts, terms.length, nonzeros, (m, k) =>
        m === 0 ? Math.floor(k / right) : k % right,
      ),
    });
  });
}
