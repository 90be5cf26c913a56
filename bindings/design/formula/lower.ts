// From R's expressions, which have types and names, to arithmetic on numbered inputs.

import { list, show } from "../../core/errors.js";
import {
  apply,
  balance,
  type Expression,
  input,
  inputsOf,
  number,
  type Operator,
} from "../../core/expression/expression.js";
import { Tape } from "../../core/expression/tape.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import type { Operand } from "../../data/computed.js";
import type { Kind } from "../../data/named.js";
import type { Level } from "../../data/types.js";
import type { ColumnStatistics } from "../preconditioning/column-statistics.js";
import { lowerCall } from "./functions.js";
import { suggest } from "./suggest.js";
import { deparse, elementsOf, fault, isName, type Node, quoteName, quoteText } from "./syntax.js";
import { logical, numeric, type Value } from "./typed.js";

/** The columns that a formula may name. */
export interface Schema {
  names(): readonly string[];
  kindOf(name: string): Kind | undefined;
}

/** An operand by the names of its columns, with its text. */
export interface Leaf extends Omit<Operand, "columns"> {
  readonly columns: readonly string[];
  readonly text: string;
}

/** A number that has to be learned from the data: some statistic of an expression. */
export interface Lesson {
  readonly key: string;
  readonly of: Node;
  readonly expression: Expression;
  readonly pick: Summary;
}

export type Summary = (statistics: ColumnStatistics, rows: number) => number;

/** Stands for a number that is yet to be learned. */
const UNKNOWN = 2 ** 20;

/** The parameters of a nonlinear formula are the inputs from this one on. */
export const PARAMETER = 2 ** 21;

const ARITHMETIC: Record<string, Operator | undefined> = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
  "^": "power",
  "%%": "modulo",
  "%/%": "quotient",
  "&": "and",
  "|": "or",
};

/** Each with whether its sides are swapped, and the same for strings. */
const COMPARISONS: Record<
  string,
  [Operator, boolean, (a: Level, b: Level) => boolean] | undefined
> = {
  "==": ["equal", false, (a, b) => a === b],
  "!=": ["notEqual", false, (a, b) => a !== b],
  "<": ["less", false, (a, b) => a < b],
  "<=": ["lessEqual", false, (a, b) => a <= b],
  ">": ["less", true, (a, b) => a > b],
  ">=": ["lessEqual", true, (a, b) => a >= b],
};

/** Lowers the expressions of one formula, which share their inputs. */
export class Lowering {
  readonly leaves: Leaf[] = [];
  readonly texts: string[] = [];
  /** Of every column that has been named. */
  readonly kinds = new Map<string, Kind>();
  /** The names, such as pi, that were constants only because no column has them. */
  readonly constantsUsed: string[] = [];
  /** What can be learned next. Until none is left, the expressions are of no use. */
  readonly lessons = new Map<string, Lesson>();
  private readonly values = new WeakMap<Node, Value>();
  private readonly inputs = new Map<string, Expression>();

  constructor(
    private readonly schema: Schema,
    private readonly learned: ReadonlyMap<string, number>,
    private readonly parameters: readonly string[] = [],
  ) {}

  value(node: Node): Value {
    if (!this.values.has(node)) this.values.set(node, this.lower(node));
    return this.values.get(node) as Value;
  }

  private lower(node: Node): Value {
    const { kind, text } = node;
    if (kind === "number") return numeric(number(Number(text)));
    if (kind === "string") {
      if (!this.texts.includes(text)) this.texts.push(text);
      return { type: "string", expression: number(this.texts.indexOf(text)) };
    }
    return isName(node)
      ? this.name(node)
      : kind === "call"
        ? lowerCall(this, node)
        : this.operation(node);
  }

  /** Booleans count as 0 and 1. */
  number(node: Node): Expression {
    const { type, expression } = this.value(node);
    if (type !== "string") return expression as Expression;
    throw fault(node, `${deparse(node)} must be a number here, but it is text`);
  }

  /** The value of an expression that reads no column. */
  constant(node: Node): Level {
    const { type, expression } = this.value(node);
    if (!expression || inputsOf(expression).length > 0)
      throw fault(node, `${deparse(node)} must be a constant here`);
    const value = scoped(() => {
      const out = Panel.allocate(1, 1);
      new Tape([expression]).evaluate(1, [], [out.at]);
      return out.get(0, 0);
    });
    return type === "string" ? this.texts[value] : type === "boolean" ? value === 1 : value;
  }

  /** Those of `c(…)`, or a single one. */
  constants(node: Node): Level[] {
    return elementsOf(node).map((own) => this.constant(own));
  }

  /** A statistic of an expression over the rows that have a value for it. `of` is what messages call that. */
  learn(key: string, of: Node, expression: Expression, pick: Summary): Expression {
    const known = this.learned.get(key);
    if (known !== undefined) return number(known);
    if (!inputsOf(expression).includes(UNKNOWN))
      this.lessons.set(key, { key, of, expression, pick });
    return input(UNKNOWN);
  }

  /** The input that an operand is. */
  leaf(leaf: Leaf): Expression {
    if (!this.inputs.has(leaf.text)) this.inputs.set(leaf.text, input(this.leaves.push(leaf) - 1));
    return this.inputs.get(leaf.text) as Expression;
  }

  /** The input that is a column's numbers, or −1. */
  inputOf(column: string): number {
    return this.leaves.findIndex(({ text }) => text === quoteName(column));
  }

  private name(node: Node): Value {
    const { text: column, kind: spelling } = node;
    const truth = spelling === "name" ? ["FALSE", "TRUE"].indexOf(column) : -1;
    if (truth >= 0) return logical(number(truth));
    if (this.parameters.includes(column))
      return numeric(input(PARAMETER + this.parameters.indexOf(column)));
    const kind = this.kinds.get(column) ?? this.schema.kindOf(column);
    if (!kind) {
      const builtIn = ["false", "true", "F", "T", "pi"].indexOf(column);
      if (builtIn >= 0) this.constantsUsed.push(column);
      if (builtIn >= 0)
        return builtIn < 4 ? logical(number(builtIn % 2)) : numeric(number(Math.PI));
      const names = this.schema.names();
      const advice = suggest(column, names) || ` It has ${list(names) || "none"}.`;
      throw fault(node, `data has no column ${show(column)}.${advice}`);
    }
    this.kinds.set(column, kind);
    if (kind === "string") return { type: kind, expression: null, column };
    const leaf = { columns: [column], text: quoteName(column) };
    if (kind !== "boolean") return { type: "number", expression: this.leaf(leaf), column };
    return { type: kind, expression: this.leaf({ ...leaf, type: kind, test: Boolean }), column };
  }

  private operation(node: Node): Value {
    const { text, args } = node;
    const [a, b] = args;
    if (text === "(") return this.value(a);
    if (text === "!") return logical(apply("not", this.number(a)));
    if (!b) return numeric(text === "-" ? apply("negate", this.number(a)) : this.number(a));
    if (COMPARISONS[text]) return logical(this.compare(text, node, b));
    if (text === "%in%") {
      // A missing value is in no list.
      const found = balance(
        "or",
        elementsOf(b).map((own) => this.compare("==", node, own)),
      );
      return logical(apply("ifelse", apply("isNaN", found), number(0), found));
    }
    const op = ARITHMETIC[text];
    if (!op) throw fault(node, `${text} has no meaning inside an expression`);
    return ("&|".includes(text) ? logical : numeric)(apply(op, this.number(a), this.number(b)));
  }

  /** Of the left side of a node with something else. */
  private compare(operator: string, node: Node, right: Node): Expression {
    const [op, swapped, test] = COMPARISONS[operator] as NonNullable<(typeof COMPARISONS)[string]>;
    const nodes = [node.args[0], right];
    const sides = nodes
      .map((own) => this.value(own))
      .map((own, k, both) => this.dated(own, nodes[k], both[1 - k]));
    const [a, b] = sides;
    if ((a.type === "string") !== (b.type === "string"))
      throw fault(node, "this compares text with a number or a boolean");
    // The positions of strings tell whether they are equal, but not their order.
    if (
      a.expression &&
      b.expression &&
      (a.type !== "string" || op === "equal" || op === "notEqual")
    )
      return swapped
        ? apply(op, b.expression, a.expression)
        : apply(op, a.expression, b.expression);

    const [u, v] = sides.map(({ column }, k) =>
      column === undefined ? String(this.constant(nodes[k])) : null,
    );
    if (u !== null && v !== null) return number(Number(test(u, v)));
    const spell = (text: string | null, { column = "" }: Value): string =>
      text === null ? quoteName(column) : quoteText(text);
    return this.leaf({
      columns: sides.flatMap(({ column }) => column ?? []),
      type: "string",
      test: (first, second) => test(u ?? first, v ?? second),
      text: `(${spell(u, a)} ${operator} ${spell(v, b)})`,
    });
  }

  /** Text that is compared with dates is one itself. */
  private dated(own: Value, node: Node, { column }: Value): Value {
    if (node.kind !== "string" || column === undefined || this.kinds.get(column) !== "date")
      return own;
    const time = /^\d{4}-\d\d-\d\d(T.*(Z|[-+]\d\d:\d\d))?$/.test(node.text)
      ? Date.parse(node.text)
      : NaN;
    const day = node.text.slice(0, 10);
    if (Number.isNaN(time) || !new Date(day).toISOString().startsWith(day))
      throw fault(node, 'a date is written as "2024-12-31" or "2024-12-31T12:00Z"');
    return numeric(number(time));
  }
}
