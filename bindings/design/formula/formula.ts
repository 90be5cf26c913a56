// The parts of a formula: response ~ terms | absorbed factors.

import { apply, balance, type Expression } from "../../core/expression/expression.js";
import type { Basis } from "../bases/basis.js";
import { INTERCEPT } from "../bases/terms.js";
import { codeTerms } from "./coding.js";
import { expand, keyOf } from "./expand.js";
import type { Lowering, Schema } from "./lower.js";
import {
  fault,
  isCall,
  isName,
  isOperator,
  matchArguments,
  type Node,
  parse,
  quoteName,
  tokensOf,
} from "./syntax.js";
import { numeric } from "./typed.js";
import {
  levelColumn,
  factorArguments,
  type FrameColumn,
  numberColumn,
  readVariable,
} from "./variables.js";

export interface Formula {
  /** The columns of x, with any absorbed factors last. */
  readonly predictors: readonly FrameColumn[];
  readonly absorbed: number;
  /** The columns of y, from which any offset has been taken. */
  readonly responses: readonly FrameColumn[];
  /** The same as the formula has them. */
  readonly observed?: readonly FrameColumn[];
  /** Whether y is one plain column, as it is without `cbind`. */
  readonly plain: boolean;
  readonly offset: FrameColumn | null;
  readonly basis: Basis;
  /** Of its terms, which start with any intercept. */
  readonly labels: readonly string[];
}

/** The two sides of a formula. */
export function parseFormula(text: string): readonly Node[] {
  const tree = parse(text);
  if (isOperator(tree, "~") && !isOperator(tree.args[0], "~")) return tree.args;
  throw fault(tree, "a formula has one ~, between the response and the terms, as in y ~ x");
}

/** Whether two differ only in their spacing. */
export function isSameFormula(a: string, b: string): boolean {
  return a === b || String(tokensOf(a)) === String(tokensOf(b));
}

/** The formula that also absorbs these columns. */
export function withAbsorbed(text: string, names: readonly string[]): string {
  const joint = isOperator(parseFormula(text)[1], "|") ? "+" : "|";
  return names.length > 0 ? `${text} ${joint} ${names.map(quoteName).join(" + ")}` : text;
}

export const namesIn = (node: Node): string[] =>
  isName(node) ? [node.text] : node.args.flatMap(namesIn);

/** For `selective`, see `readVariable`. */
export function compileFormula(
  { text, selective }: { readonly text: string; readonly selective: boolean },
  schema: Schema,
  lowering: Lowering,
): Formula {
  const [left, right] = parseFormula(text);
  const [body, after] = isOperator(right, "|") ? right.args : [right];
  const plain = !isCall(left, "cbind");
  const outputs = plain ? [left] : left.args;
  if (outputs.length === 0) throw fault(left, "cbind() needs at least one response");
  const outputKeys = outputs.map(keyOf);
  const absorbed = after ? readAbsorbed(after) : [];

  const expansion = expand(body, () => {
    const taken = new Set([...outputs, ...absorbed].flatMap(namesIn));
    return schema.names().filter((name) => !taken.has(name));
  });
  const used = new Set(expansion.terms.flat());
  const variables = expansion.variables.map((node, v) => {
    if (used.has(v) && outputKeys.includes(keyOf(node)))
      throw fault(node, "the response cannot be a term too");
    return readVariable(node, lowering, selective);
  });
  const terms = expansion.intercept || after ? [[], ...expansion.terms] : expansion.terms;
  if (terms.length === 0) throw fault(body, "the formula has no terms and no intercept");

  const predictors: FrameColumn[] = [];
  const positions = new Map<string, number>();
  const basis = codeTerms(variables, terms, (column) => {
    if (!positions.has(column.key)) positions.set(column.key, predictors.length);
    const at = positions.get(column.key) as number;
    predictors[at] = { ...predictors[at], ...column };
    return at;
  });
  for (const node of absorbed) predictors.push(levelColumn(node, lowering));

  const shifts = expansion.offsets.map((node) => lowering.number(matchArguments(node, ["x"])[0]));
  const shift = shifts.length > 0 ? balance("add", shifts) : null;
  const less = (column: FrameColumn, offset: Expression): FrameColumn => ({
    ...numeric(apply("subtract", column.expression as Expression, offset)),
    key: column.key,
    name: column.name,
  });
  const observed = outputs.map((node) => ({
    ...numberColumn(node, lowering),
    ...(node.label && { name: node.label }),
  }));
  const offsetName = expansion.offsets.map(keyOf).join(" + ");
  return {
    predictors,
    absorbed: absorbed.length,
    responses: observed.map((column) =>
      shift ? { ...less(column, shift), label: `${column.name} - ${offsetName}` } : column,
    ),
    observed,
    plain,
    offset: shift && { ...numeric(shift), key: offsetName, name: offsetName },
    basis,
    labels: terms.map((term) => term.map((v) => variables[v].label).join(":") || INTERCEPT),
  };
}

export function readAbsorbed(node: Node): readonly Node[] {
  const factors: Node[] = [];
  for (; isOperator(node, "+") && node.args.length === 2; node = node.args[0])
    factors.unshift(node.args[1]);
  const distinct = new Map([node, ...factors].map((own) => [keyOf(own), own]));
  return Array.from(distinct.values(), (own) => {
    const { x, levels, ref } = factorArguments(own);
    if (levels ?? ref)
      throw fault(own, "an absorbed factor has no reference, and takes its levels from the data");
    if (isName(x) || (x.kind === "call" && !isCall(x, "offset"))) return x;
    throw fault(
      own,
      "after |, write the factors to absorb with + between them. For a pair of factors, add a column that has a level for each pair.",
    );
  });
}
