// An expression with the type that R would give it.

import type { Expression } from "../../core/expression/expression.js";

export interface Value {
  readonly type: "number" | "boolean" | "string";
  /** A boolean is 0 or 1, and a string its position among the `texts`. A column of strings has none. */
  readonly expression: Expression | null;
  /** The column that it is, if it is just that. */
  readonly column?: string;
}

export const numeric = (expression: Expression): Value => ({ type: "number", expression });

export const logical = (expression: Expression): Value => ({ type: "boolean", expression });
