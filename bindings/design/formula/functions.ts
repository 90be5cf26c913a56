// The functions that an expression may call.

import {
  apply,
  balance,
  type Expression,
  number,
  type Operator,
} from "../../core/expression/expression.js";
import type { ColumnStatistics } from "../preconditioning/column-statistics.js";
import type { Lowering, Summary } from "./lower.js";
import { suggest } from "./suggest.js";
import { deparse, fault, matchArguments, type Node, quoteName } from "./syntax.js";
import { logical, numeric, type Value } from "./typed.js";

const UNARY =
  "abs sign sqrt floor ceiling trunc exp expm1 log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh";

const OTHERS = "I log round atan2 pmin pmax ifelse is.na as.numeric scale mean sd min max";

/** These make several columns, or none, and so cannot be inside an expression. */
const WHOLE_TERMS = "factor as.factor relevel poly bs ns fourier offset cbind";

export function lowerCall(lowering: Lowering, node: Node): Value {
  const { text: name } = node;
  const match = (parameters: string, required = 1): Node[] =>
    matchArguments(node, parameters.split(" "), required);
  if (UNARY.split(" ").includes(name))
    return numeric(apply(name as Operator, lowering.number(match("x")[0])));
  switch (name) {
    case "I":
      return lowering.value(match("x")[0]);
    case "as.numeric":
      return numeric(lowering.number(match("x")[0]));
    case "log": {
      const [x, base] = match("x base").map((own) => lowering.number(own));
      if (!base) return numeric(apply("log", x));
      const exact = base.op === "number" && [2, 10].includes(base.value);
      return numeric(
        exact
          ? apply(`log${base.value as 2 | 10}`, x)
          : apply("divide", apply("log", x), apply("log", base)),
      );
    }
    case "round": {
      const [x, places] = match("x digits");
      const digits = places ? lowering.constant(places) : 0;
      if (!Number.isInteger(digits) || Math.abs(digits as number) > 22)
        throw fault(places, "digits must be an integer from -22 to 22");
      return numeric(roundTo(lowering.number(x), digits as number));
    }
    case "atan2":
      return numeric(apply(name, ...match("y x", 2).map((own) => lowering.number(own))));
    case "pmin":
    case "pmax":
      if (node.args.length < 2 || node.args.some(({ label }) => label))
        throw fault(node, `${name}() takes two or more arguments, without names`);
      return numeric(
        balance(
          name,
          node.args.map((own) => lowering.number(own)),
        ),
      );
    case "is.na": {
      const { expression, column = "" } = lowering.value(match("x")[0]);
      const text = `(${quoteName(column)} == ${quoteName(column)})`;
      return logical(
        apply(
          "isNaN",
          expression ??
            lowering.leaf({ columns: [column], type: "string", test: () => true, text }),
        ),
      );
    }
    case "ifelse": {
      const [test, ...branches] = match("test yes no", 3);
      const [yes, no] = branches.map((own) => lowering.value(own));
      if (!yes.expression || !no.expression || (yes.type === "string") !== (no.type === "string"))
        throw fault(node, "ifelse() chooses between two numbers, or two strings in quotes");
      const type = yes.type === no.type ? yes.type : "number";
      return {
        type,
        expression: apply(name, lowering.number(test), yes.expression, no.expression),
      };
    }
    case "scale":
      return numeric(scale(lowering, node, match("x center scale")));
    case "mean":
    case "sd":
    case "min":
    case "max": {
      const [x, flag] = match("x na.rm");
      if (flag && !flag.label)
        throw fault(node, `${name}() is over all the rows. For each row, use pmin() or pmax().`);
      const pick: Summary = (own, rows) =>
        name === "sd" ? spread(own, rows, own.mean) : own[name];
      return numeric(lowering.learn(`${name}(${deparse(x)})`, x, lowering.number(x), pick));
    }
  }
  if (WHOLE_TERMS.split(" ").includes(name)) throw fault(node, `${name}() cannot be used here`);
  const known = [UNARY, OTHERS, WHOLE_TERMS].join(" ").split(" ");
  throw fault(node, `a formula has no function ${name}().${suggest(name, known)}`);
}

/** As in R, each of the centre and the divisor is a number, or says whether to learn one. */
function scale(lowering: Lowering, node: Node, [x, ...rest]: Node[]): Expression {
  const [center, divide] = [0, 1].map((k) => (rest[k] ? lowering.constant(rest[k]) : true));
  if (typeof center === "string" || typeof divide === "string")
    throw fault(node, "center and scale must be numbers, TRUE or FALSE");
  const own = lowering.number(x);
  const origin =
    center === true
      ? lowering.learn(`mean(${deparse(x)})`, x, own, ({ mean }) => mean)
      : number(Number(center));
  const divisor =
    divide === true
      ? lowering.learn(deparse(node), x, own, (stats, rows) => {
          const size = spread(stats, rows, center === true ? stats.mean : Number(center));
          if (size > 0) return size;
          throw fault(node, `${deparse(x)} does not vary, so it cannot be scaled`);
        })
      : number(divide === false ? 1 : divide);
  return apply("divide", apply("subtract", own, origin), divisor);
}

/** The root mean square about a centre, with the divisor n − 1. */
const spread = ({ mean, deviation }: ColumnStatistics, rows: number, centre: number): number =>
  Math.hypot(deviation, mean - centre) * Math.sqrt(rows / (rows - 1));

/** As in R: the nearer of the two doubles that stand for the decimals around x, or in a tie the even one. */
function roundTo(x: Expression, digits: number): Expression {
  if (digits === 0) return apply("round", x);
  const unit = number(Number(`1e${Math.abs(digits)}`));
  const [up, down] =
    digits > 0 ? (["multiply", "divide"] as const) : (["divide", "multiply"] as const);
  const floor = apply("floor", apply(up, x, unit));
  const [below, above] = [floor, apply("ceiling", apply(up, x, unit))].map((own) =>
    apply(down, own, unit),
  );
  const [under, over] = [apply("subtract", x, below), apply("subtract", above, x)];
  const isOdd = apply("modulo", floor, number(2));
  return apply(
    "ifelse",
    apply("ifelse", apply("equal", under, over), isOdd, apply("less", over, under)),
    above,
    below,
  );
}
