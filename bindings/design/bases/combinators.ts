// Bases made of other bases.

import { list, show } from "../../core/errors.js";
import { checkTerms } from "../../core/limits.js";
import { compose } from "../preconditioning/composite.js";
import { Joined } from "../preconditioning/joined.js";
import { Product, type ProductFactor, Products } from "../preconditioning/product.js";
import {
  Basis,
  type BindOptions,
  checkBasis,
  checkScalarBasis,
  type ScalarBasis,
} from "./basis.js";
import { INTERCEPT, type Predictor, scalarTerms, type Terms } from "./terms.js";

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
    return scalarTerms(terms, {
      size: terms.length,
      inputs: parts.flatMap(({ inputs }) => inputs),
      constant: first < 0 ? -1 : kept.slice(0, first).flat().length + parts[first].constant,
      ...compose(parts, (members) => new Joined(parts, members, spared)),
    });
  });
}

/** @internal Some products of the terms of scalar bases. */
export function multiply(
  bound: readonly Terms[],
  factors: readonly (readonly ProductFactor[])[],
): Terms {
  const parts = bound.map(({ groups }) => groups[0][0]);
  const constants = parts.map(({ constant }) => constant);
  const products = new Products(
    factors.map((product) => product.filter(([m, k]) => k !== constants[m])),
    constants,
  );
  const names = factors.map((product) =>
    product.map(([m, k]) => bound[m].terms[k]).filter((name) => name !== INTERCEPT),
  );
  const terms = names.map((product) => product.join("*") || INTERCEPT);
  return scalarTerms(terms, {
    size: factors.length,
    inputs: parts.flatMap(({ inputs }) => inputs),
    constant: products.constant,
    ...compose(parts, (members) => new Product(parts, members, products)),
  });
}

/** Every term of `a` times every term of `b`, with those of `b` running fastest. */
export function tensor(a: ScalarBasis, b: ScalarBasis): ScalarBasis {
  const bases = [a, b].map((basis, k) => checkScalarBasis(`tensor()'s basis ${k}`, basis));
  const descriptions = bases.map((basis) => basis.description);
  return new Basis("scalar", { name: "tensor", bases: descriptions }, (predictors, context) => {
    const bound = bases.map((basis) => basis.bind(predictors, { ...context, constant: "none" }));
    const [left, right] = bound.map(({ terms }) => terms);
    checkTerms(left.length * right.length);
    const pairs = left.flatMap((_, i) =>
      right.map((_, j): ProductFactor[] => [
        [0, i],
        [1, j],
      ]),
    );
    return multiply(bound, pairs);
  });
}
