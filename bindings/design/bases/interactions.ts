// The basis that a formula compiles to.

import { checkDenseTerms, checkTerms, fitsDense } from "../../core/limits.js";
import { Blocks, type Range } from "../preconditioning/blocks.js";
import { compose } from "../preconditioning/composite.js";
import { Interactions } from "../preconditioning/interactions.js";
import type { Constant } from "../preconditioning/shifted.js";
import { combineSparsity, nonzerosOf } from "../sparsity.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { nameProduct } from "./combinators.js";
import { identityPart, INTERCEPT, type Part, scalarTerms } from "./terms.js";

export interface InteractionOptions {
  /** For each member, whether it is measured from a constant, which then is its first term. */
  readonly relative: readonly boolean[];
  /** For each member, the variable of the formula that it is a form of. */
  readonly variables: readonly number[];
  /** The intercept is the term without a range. */
  readonly terms: readonly (readonly Range[])[];
  /** For some members, names for their terms in place of their own. */
  readonly names: readonly (readonly string[] | null)[];
}

const MAX_KEPT = 128;

/** For each term in turn, the products of its members' terms. */
export function interactions(
  bases: readonly ScalarBasis[],
  options: InteractionOptions,
): ScalarBasis {
  const { relative, variables, terms, names } = options;
  const descriptions = bases.map(({ description }) => description);
  const description = {
    name: "interactions",
    bases: descriptions,
    relative,
    variables,
    terms,
    names,
  } as const;
  // They depend only on the members' sizes, and cost more than a small fit.
  const kept = new Map<string, Blocks>();
  return new Basis("scalar", description, (predictors, context) => {
    const bound = bases.map((basis, m) =>
      basis.bind(predictors, { ...context, constant: relative[m] ? "added" : "none" }),
    );
    const parts = bound.map(({ groups }) => groups[0][0]);
    // Blocks are kept, and must not keep a part's levels.
    const members = parts.map(({ size, constant, sparsity }, m) => ({
      size,
      constant,
      sparse: Boolean(sparsity),
      variable: variables[m],
    }));
    const sizes = Blocks.sizes(members, terms);
    const size = sizes.reduce((sum, own) => sum + own, 0);
    checkTerms(size);
    if (!parts.some(({ sparsity }) => sparsity)) checkDenseTerms(size);
    const key = String(parts.map((part) => part.size));
    const blocks = kept.get(key) ?? new Blocks(members, terms);
    if (size <= MAX_KEPT && kept.size < 4) kept.set(key, blocks);
    const labels = blocks.factors.map((product) =>
      product.map(([m, k]) => (names[m] ?? bound[m].terms)[k]).reduce(nameProduct, INTERCEPT),
    );
    return scalarTerms(labels, { ...partOf(parts, blocks, context.constant), sizes });
  });
}

function partOf(parts: readonly Part[], blocks: Blocks, otherwise: Constant): Part {
  const { factors } = blocks;
  const constant = blocks.positionOf([]);
  const inputs = parts.flatMap((part, m) =>
    blocks.hasMargins[m] ? part.inputs : part.inputs.map(pinned),
  );
  const isPlain = ({ identity }: Part): boolean | undefined => identity;
  if (parts.every(isPlain) && blocks.blocks.every(({ ranges }) => ranges.length < 2))
    return identityPart(inputs, constant < 0 ? otherwise : "added");
  const inOrder = (): boolean => factors.every(([own], k) => !own || own[1] === k);
  if (parts.length === 1 && parts[0].size === factors.length && inOrder()) return parts[0];

  const nonzeros = blocks.groups.local
    .map(({ sparse, dense }) =>
      sparse.reduce((size, m) => size * nonzerosOf(parts[m]), dense.length),
    )
    .reduce((sum, own) => sum + own, 0);
  if (!fitsDense(nonzeros)) checkDenseTerms(factors.length);
  const termOf = (m: number, k: number): number => factors[k].find(([own]) => own === m)?.[1] ?? -1;
  return {
    size: factors.length,
    inputs,
    constant,
    sparsity: combineSparsity(parts, factors.length, nonzeros, termOf),
    ...compose(parts, (members) => new Interactions(parts, members, blocks)),
  };
}

/** An earlier reference is found by subtraction from the margin. Without one, the reference must never change. */
function pinned(input: Part["inputs"][number]): Part["inputs"][number] {
  if (!input.floating) return input;
  const unstreamable =
    "this formula would have to see all the data first, to know the reference level of a factor. " +
    'Name it, as in factor(g, ref = "a").';
  return { ...input, unstreamable };
}
