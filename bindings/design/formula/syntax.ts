// R's syntax, as far as formulas use it. Nothing here is ever run as code.

import { count } from "../../core/errors.js";

const MAX_LENGTH = 100_000;

/** Of brackets and calls within one another. */
const MAX_DEPTH = 100;

export type Node = {
  /** The whole formula, and where this lies in it. */
  readonly source: string;
  readonly start: number;
  readonly end: number;
  /** Of the tree that it heads. */
  readonly height: number;
  /** Brackets count as the operator "(". Only a name in backticks is `quoted`. */
  readonly kind: "number" | "string" | "name" | "quoted" | "operator" | "call";
  readonly text: string;
  readonly args: readonly Node[];
  /** The name that it was given as an argument. */
  readonly label?: string;
};

type Place = Pick<Node, "source" | "start" | "end">;

/** An error that shows its place in the formula. */
export function fault({ source, start, end }: Place, message: string): RangeError {
  const from = Math.max(0, start - 40);
  const line = source.slice(from, start + 60).replace(/\s/g, " ");
  const marks = " ".repeat(start - from) + "^".repeat(Math.min(60, Math.max(1, end - start)));
  return new RangeError(`${message}\n  ${line}\n  ${marks}`);
}

/** From the loosest to the tightest. */
const BINARY = ["~", "|", "&", "!", "== != < <= > >=", "+ -", "* /", "%% %/% %in%", ":", "±", "^"];

const strengthOf = (operator: string): number =>
  BINARY.findIndex((level) => level.split(" ").includes(operator));

const NAME = /(?:\p{L}|[_$]|\.(?!\d))[\p{L}\p{M}\p{N}._$]*/u;
// Made in a function, so that a bundler can tell that it has no effect.
const TOKEN = /* @__PURE__ */ (() =>
  new RegExp(
    String.raw`\s*(?:((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?|(${NAME.source})|(["'${"`"}])((?:\\[^]|[^\\])*?)\3|(%\w*/?%|[=!<>]=|\*\*|&&|\|\||\S)|$)`,
    "uy",
  ))();

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** The token at a position. At the end, it is an operator without text. */
function tokenAt(source: string, position: number): Node {
  TOKEN.lastIndex = position;
  const [whole, number, name, quote, inside, symbol = ""] = TOKEN.exec(source) as RegExpExecArray;
  const end = position + whole.length;
  const place = { source, start: end - whole.trimStart().length, end };
  if (/["'`]/.test(symbol)) throw fault(place, `the formula opens a ${symbol} and never closes it`);
  const [kind, text]: [Node["kind"], string] = quote
    ? [quote === "`" ? "quoted" : "string", inside.replace(/\\([^])/g, (_, c) => ESCAPES[c] ?? c)]
    : number
      ? ["number", number]
      : name
        ? ["name", name]
        : ["operator", symbol === "**" ? "^" : symbol.replace(/([&|])\1/, "$1")];
  return { source, start: place.start, end, height: 0, kind, text, args: [] };
}

export function tokensOf(source: string): string[] {
  const tokens: string[] = [];
  for (let own = tokenAt(source, 0); own.end > own.start; own = tokenAt(source, own.end))
    tokens.push(source.slice(own.start, own.end));
  return tokens;
}

export const isOperator = ({ kind, text }: Node, ...among: string[]): boolean =>
  kind === "operator" && among.includes(text);

export const isCall = ({ kind, text }: Node, name: string): boolean =>
  kind === "call" && text === name;

export const isName = ({ kind }: Node): boolean => kind === "name" || kind === "quoted";

/** By precedence climbing. */
export function parse(source: string): Node {
  if (source.length > MAX_LENGTH) {
    throw new RangeError(
      `the formula has ${count(source.length, "character")}; the limit is ${count(MAX_LENGTH, "character")}`,
    );
  }
  let next = tokenAt(source, 0);
  const take = (): Node => {
    const token = next;
    next = tokenAt(source, token.end);
    return token;
  };
  const unexpected = (expected: string): RangeError => {
    const found =
      next.end > next.start ? source.slice(next.start, next.end).slice(0, 40) : "its end";
    const hint = isName(next) ? ". A name with spaces goes in backticks." : "";
    return fault(next, `the formula has ${found} where ${expected} should be${hint}`);
  };
  const close = (): Node => {
    if (isOperator(next, ")")) return take();
    throw unexpected("an operator or )");
  };
  const join = (head: Node, kind: Node["kind"], args: Node[], first: Node, last: Node): Node => {
    const height = args.reduce((most, own) => Math.max(most, own.height + 1), 1);
    return { ...head, kind, args, height, start: first.start, end: last.end };
  };

  function operand(depth: number): Node {
    if (depth > MAX_DEPTH) throw fault(next, `the formula is nested more than ${MAX_DEPTH} deep`);
    if (next.kind === "operator" && !isOperator(next, "(", "-", "+", "!"))
      throw unexpected("a name or a number");
    const head = take();
    if (head.kind === "operator") {
      const least = head.text === "(" ? 1 : strengthOf(head.text === "!" ? "!" : "±");
      const inner = expression(least, depth + 1);
      return join(head, "operator", [inner], head, head.text === "(" ? close() : inner);
    }
    if (head.kind !== "name" || !isOperator(next, "(")) return head;
    const args: Node[] = [];
    for (take(); !isOperator(next, ")");) {
      if (args.length > 0 && !isOperator(next, ",")) throw unexpected("a comma or )");
      if (args.length > 0) take();
      const named = isName(next) && isOperator(tokenAt(source, next.end), "=");
      const label = named ? [take(), take()][0].text : undefined;
      args.push({ ...expression(1, depth + 1), label });
    }
    return join(head, "call", args, head, close());
  }

  function expression(least: number, depth: number): Node {
    let left = operand(depth);
    while (next.kind === "operator" && next.text !== "!" && next.text !== "±") {
      const strength = strengthOf(next.text);
      if (strength < least) break;
      if (
        strength === strengthOf("<") &&
        left.kind === "operator" &&
        strengthOf(left.text) === strength
      )
        throw fault(next, "comparisons do not chain; join two of them with &");
      const head = take();
      const right = expression(head.text === "^" ? strength : strength + 1, depth + 1);
      left = join(head, "operator", [left, right], left, right);
    }
    return left;
  }

  const tree = expression(0, 0);
  if (next.end > next.start) throw unexpected("an operator");
  return tree;
}

/** The names that R too reads without backticks. */
const WHOLE_NAME =
  /^(?!(TRUE|FALSE|NULL|NA(_\w+_)?|NaN|Inf|if|else|for|in|while|repeat|function|next|break)$)\p{L}[\p{L}\p{M}\p{N}._]*$/u;

const escape = (text: string, mark: string): string =>
  mark + text.replaceAll("\\", "\\\\").replaceAll(mark, `\\${mark}`) + mark;

/** A column's name as a formula must spell it. */
export const quoteName = (name: string): string =>
  WHOLE_NAME.test(name) ? name : escape(name, "`");

export const quoteText = (text: string): string => escape(text, '"');

/** The same text for any spacing of an expression. */
export function deparse({ kind, text, args }: Node): string {
  if (kind === "number") return String(Number(text));
  if (kind === "string") return quoteText(text);
  if (kind === "name" && /^(TRUE|FALSE)$/.test(text)) return text;
  if (kind === "name" || kind === "quoted") return quoteName(text);
  const parts = args.map((own) => (own.label ? `${quoteName(own.label)} = ` : "") + deparse(own));
  if (kind === "call" || text === "(") return `${kind === "call" ? text : ""}(${parts.join(", ")})`;
  return parts.length < 2 ? text + parts[0] : parts.join("^/:".includes(text) ? text : ` ${text} `);
}

/**
 * A call's arguments by the names of its parameters. As in R, named ones are matched first, and the
 * rest in order. The first `required` must be there.
 */
export function matchArguments(call: Node, parameters: string[], required = 1): Node[] {
  const usage = `${call.text}(${parameters.join(", ")})`;
  const matched: Node[] = [];
  const named = call.args.filter(({ label }) => label !== undefined);
  for (const own of [...named, ...call.args.filter(({ label }) => label === undefined)]) {
    const at = parameters.findIndex((name, k) => !matched[k] && name === (own.label ?? name));
    if (at < 0) throw fault(own, `${usage} has no place for this argument`);
    matched[at] = own;
  }
  const lacking = parameters.findIndex((_, k) => k < required && !matched[k]);
  if (lacking >= 0) throw fault(call, `${usage} needs ${parameters[lacking]}`);
  return matched;
}

export function elementsOf(node: Node): readonly Node[] {
  if (!isCall(node, "c")) return [node];
  if (node.args.length === 0) throw fault(node, "c() needs at least one value");
  return node.args;
}

/** Without the brackets and the `I()` around it. */
export function unwrapped(node: Node): Node {
  return (isOperator(node, "(") || isCall(node, "I")) && node.args.length === 1
    ? unwrapped(node.args[0])
    : node;
}
