// Expressions as text that R reads back to the same operations in the same order.

import { reduce, type Expression, type Operator } from "./expression.js";

// R's precedence, loosest first.
const OR = 0;
const AND = 1;
const NOT = 2;
const COMPARISON = 3;
const SUM = 4;
const PRODUCT = 5;
const SPECIAL = 6;
const SIGN = 7;
const POWER = 8;
const ATOM = 9;

const INFIX: Partial<Record<Operator, readonly [symbol: string, precedence: number]>> = {
  or: [" | ", OR],
  and: [" & ", AND],
  less: [" < ", COMPARISON],
  lessEqual: [" <= ", COMPARISON],
  equal: [" == ", COMPARISON],
  notEqual: [" != ", COMPARISON],
  add: [" + ", SUM],
  subtract: [" - ", SUM],
  multiply: ["*", PRODUCT],
  strongProduct: ["*", PRODUCT],
  divide: ["/", PRODUCT],
  modulo: ["%%", SPECIAL],
  quotient: ["%/%", SPECIAL],
  power: ["^", POWER],
};

type Phrase = readonly [text: string, precedence: number];

const atLeast = (least: number, [text, precedence]: Phrase): string =>
  precedence < least ? `(${text})` : text;

function numeral(value: number): Phrase {
  const digits = String(Math.abs(value)).replace("Infinity", "Inf").replace("e+", "e");
  return value < 0 || Object.is(value, -0) ? [`-${digits}`, SIGN] : [digits, ATOM];
}

/** @param nameOf The text of an input, which is never put in parentheses. */
export function print(e: Expression, nameOf: (index: number) => string): string {
  return reduce<Phrase>([e], (node, args) => {
    if (node.op === "number") return numeral(node.value);
    if (node.op === "input") return [nameOf(node.index), ATOM];
    const { op } = node;
    const [a, b] = args;
    if (op === "negate") return [`-${atLeast(SIGN, a)}`, SIGN];
    if (op === "not") return [`!${atLeast(NOT, a)}`, NOT];
    const infix = INFIX[op];
    if (!infix)
      return [`${op === "isNaN" ? "is.na" : op}(${args.map(([text]) => text).join(", ")})`, ATOM];

    const [symbol, precedence] = infix;
    // Powers group to the right, comparisons not at all, and the rest to the left.
    const left = atLeast(
      op === "power" || precedence === COMPARISON ? precedence + 1 : precedence,
      a,
    );
    const right = atLeast(op === "power" ? SIGN : precedence + 1, b);
    const reversed = symbol.includes("<") && node.args[0].op === "number";
    return [reversed ? right + symbol.replace("<", ">") + left : left + symbol + right, precedence];
  })[0][0];
}
