import { show } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import type { Constant } from "../preconditioning/shifted.js";
import type { Description } from "../schema.js";
import type { Predictor, Terms } from "./terms.js";

/** @internal */
export interface BindOptions {
  readonly outputs: readonly string[];
  /**
   * What a basis with no constant of its own does about one. It is `"added"` where another basis
   * has one: a column of ones then comes first, to centre the others, and is merged with that.
   */
  readonly constant: Constant;
  /** Whether a penalty will determine the terms that the data do not. */
  readonly penalised: boolean;
  /** Whether that penalty is on the curvature of splines. */
  readonly smoothed?: boolean;
}

/** The functions whose combination is fitted. Bases hold no data, and can be reused freely. */
export class Basis<Kind extends "scalar" | "vector" = "scalar" | "vector"> {
  /** Whether each function gives a number, or a vector with one entry for each output. */
  readonly kind: Kind;

  /** @internal */
  readonly description: Description;

  /** @internal Binds the basis to the data's columns. */
  readonly bind: (predictors: readonly Predictor[], context: BindOptions) => Terms;

  /** @internal */
  constructor(kind: Kind, description: Description, bind: Basis["bind"]) {
    this.kind = kind;
    this.description = description;
    this.bind = bind;
  }
}

export type ScalarBasis = Basis<"scalar">;
export type VectorBasis = Basis<"vector">;

/** @internal */
export function checkBasis(name: string, value: unknown): Basis {
  if (value instanceof Basis) return value as Basis;
  const hint =
    typeof value === "object" && value !== null && "bind" in value
      ? " from another copy of gramfit; do not mix `import` and `require`"
      : "";
  throw new TypeError(
    `${name} must be a basis such as affine() or polynomial(2), got ${show(value)}${hint}`,
  );
}

/** @internal */
export function checkScalarBasis(name: string, value: unknown): ScalarBasis {
  const basis = checkBasis(name, value);
  if (basis.kind === "scalar") return basis as ScalarBasis;
  throw new TypeError(`${name} must be a scalar basis, got a vector basis`);
}

/** @internal The names that a caller gave to the terms of a callback, or f1, f2 … */
export function termNames(names: unknown, size: number): string[] {
  if (names === undefined) return tabulate(size, (k) => `f${k + 1}`);
  if (Array.isArray(names) && names.length === size) return Array.from(names, String);
  throw new TypeError(`names must be an array of length ${size}, got ${show(names)}`);
}

/** @internal Whether a basis, or any that it is made of, passes a test. */
export function someBasis(description: Description, test: (own: Description) => boolean): boolean {
  return (
    test(description) ||
    ("bases" in description && description.bases.some((own) => someBasis(own, test)))
  );
}
