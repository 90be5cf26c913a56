// Wilkinson and Rogers's algebra of terms, with R's order.

import { count } from "../../core/errors.js";
import { deparse, fault, isCall, isOperator, type Node } from "./syntax.js";

const MAX_TERMS = 4096;

const MAX_ORDER = 32;

/** How many products of terms may be formed on the way, repeats included. */
const MAX_PRODUCTS = 2 ** 20;

/** Of the expression of one variable. */
const MAX_HEIGHT = 200;

/** A term is a set of variables, with a bit for each. */
type Terms = Set<bigint>;

export interface Expansion {
  /** In the order in which they first occur. Some may be in no term. */
  readonly variables: readonly Node[];
  /** Each lists its variables in that order. Those with fewer come first. */
  readonly terms: readonly (readonly number[])[];
  readonly intercept: boolean;
  readonly offsets: readonly Node[];
}

/** What tells variables apart. */
export function keyOf(variable: Node): string {
  if (variable.height <= MAX_HEIGHT) return deparse(variable);
  throw fault(variable, `an expression is limited to ${MAX_HEIGHT} operations in a row`);
}

const isTest = (node: Node): boolean =>
  isOperator(node, "==", "!=", "<", "<=", ">", ">=", "&", "!") ||
  (isOperator(node, "%in%") && isCall(node.args[1], "c"));

/** @param dot Gives the columns that "." stands for. */
export function expand(right: Node, dot: () => readonly string[]): Expansion {
  const variables: Node[] = [];
  const offsets = new Map<string, Node>();
  const positions = new Map<string, number>();
  let [intercept, products] = [true, 0];

  const add = (terms: Terms, more: Iterable<bigint>, where: Node): Terms => {
    for (const term of more) {
      if (terms.add(term).size > MAX_TERMS)
        throw fault(where, `a formula is limited to ${count(MAX_TERMS, "term")}`);
    }
    return terms;
  };
  const interact = (left: Terms, right: Terms, where: Node): Terms => {
    if ((products += left.size * right.size) > MAX_PRODUCTS)
      throw fault(where, `a formula is limited to ${count(MAX_PRODUCTS, "product")} of terms`);
    const terms: Terms = new Set();
    for (const a of left)
      add(
        terms,
        Array.from(right, (b) => a | b),
        where,
      );
    return terms;
  };
  const variable = (node: Node): bigint => {
    const key = keyOf(node);
    if (!positions.has(key)) positions.set(key, variables.push(node) - 1);
    return 1n << BigInt(positions.get(key) as number);
  };
  const arithmetic = (node: Node, why: string): RangeError =>
    fault(node, `${why} For arithmetic, write I(${keyOf(node)}).`);

  function combine(node: Node, left: Terms, sign: number): Terms {
    const [a, b] = node.args;
    if (node.text === "+") return add(left, walk(b, sign), node);
    if (node.text === "-") {
      for (const term of walk(b, -sign)) left.delete(term);
      return left;
    }
    if (node.text === "^") {
      const order = b.kind === "number" ? Number(b.text) : NaN;
      if (!(Number.isInteger(order) && order > 0) || (left.size < 2 && a.text !== "."))
        throw arithmetic(node, "in a formula, ^ gives the interactions of a sum up to some order.");
      let terms = left;
      for (let k = 1; k < Math.min(order, left.size); k++) terms = interact(left, terms, node);
      return terms;
    }
    const right = walk(b, 0, node);
    if (
      left.size === 0 ||
      right.size === 0 ||
      (left.size + right.size === 2 && right.has([...left][0]))
    )
      throw arithmetic(node, `in a formula, ${node.text} joins different terms.`);
    const whole = (terms: Terms): Terms => new Set([[...terms].reduce((all, own) => all | own)]);
    const joint = interact(
      node.text === "/" ? whole(left) : left,
      node.text === "%in%" ? whole(right) : right,
      node,
    );
    if (node.text === "*") add(left, right, node);
    return "*/".includes(node.text) ? add(left, joint, node) : joint;
  }

  /** @param sign Whether its terms are added or removed, or 0 if they go into products. */
  function walk(node: Node, sign: number, parent?: Node): Terms {
    // A sum may be far longer than the stack is deep.
    const spine: [Node, number][] = [];
    for (
      ;
      node.args.length === 2 && isOperator(node, "+", "-", "*", ":", "/", "^", "%in%");
      node = node.args[0]
    )
      spine.push([node, isOperator(node, "+", "-") ? sign : (sign = 0)]);
    return spine.reduceRight(
      (left, [own, sign]) => combine(own, left, sign),
      leaf(node, sign, spine.at(-1)?.[0] ?? parent),
    );
  }

  function leaf(node: Node, sign: number, parent = node): Terms {
    const [inner] = node.args;
    if (isOperator(node, "(") && isOperator(inner, "|"))
      throw fault(node, "there are no random effects. To absorb a factor, write y ~ x | g.");
    if (isOperator(node, "(") && isTest(inner)) return new Set([variable(inner)]);
    if (isOperator(node, "(", "+")) return walk(inner, sign);
    if (isOperator(node, "-")) walk(inner, -sign);
    else if (node.kind === "operator") throw arithmetic(node, `${node.text} does not join terms.`);
    else if (node.kind === "number") {
      if (sign === 0 || ![0, 1].includes(Number(node.text)))
        throw arithmetic(parent, "the only numbers in a formula are 0 and 1, added or removed.");
      intercept = Number(node.text) === Number(sign > 0);
    } else if (isCall(node, "offset")) {
      if (sign <= 0) throw fault(node, "an offset can only be added");
      offsets.set(keyOf(node), node);
    } else {
      const isDot = node.kind === "name" && node.text === ".";
      const own = isDot ? dot().map((text): Node => ({ ...node, kind: "quoted", text })) : [node];
      return own.reduce((terms, each) => add(terms, [variable(each)], node), new Set<bigint>());
    }
    return new Set();
  }

  const terms = Array.from(walk(right, 1), (bits) =>
    [...bits.toString(2).matchAll(/1/g)]
      .map(({ input, index }) => input.length - 1 - index)
      .reverse(),
  );
  if (terms.some(({ length }) => length > MAX_ORDER))
    throw fault(right, `an interaction is limited to ${MAX_ORDER} variables`);
  terms.sort((a, b) => a.length - b.length);
  return { variables, terms, intercept, offsets: [...offsets.values()] };
}
