// The columns of a frame as text again, with what they have learned written in.

import type { Expression } from "../../core/expression/expression.js";
import { print } from "../../core/expression/print.js";
import type { Frame } from "./frame.js";
import { quoteName, quoteText } from "./syntax.js";
import type { FrameColumn } from "./variables.js";

/** In terms of the data's columns, and as an operand of any operator. */
export function spellColumn(
  { lowering: { leaves, texts } }: Frame,
  { type, column, expression }: FrameColumn,
): string {
  if (column !== undefined) return quoteName(column);
  const arithmetic = (own: Expression): string => print(own, (k) => leaves[k].text);
  const choice = (own: Expression): string =>
    "args" in own
      ? `ifelse(${arithmetic(own.args[0])}, ${choice(own.args[1])}, ${choice(own.args[2])})`
      : quoteText(texts[(own as { value: number }).value]);
  const text = (type === "string" ? choice : arithmetic)(expression as Expression);
  return expression?.op !== "input" && !/^\w+\([^()]*\)$/.test(text) ? `(${text})` : text;
}
