// What to fit: a formula among the arguments, or columns by flag.

import { existsSync } from "node:fs";
import type { FileFitOptions } from "../files/node.js";
import { withFactors } from "../files/selection.js";
import { affine, type Basis, bspline, concat, on, polynomial } from "../index.js";
import { type ModelFlags, requireFor } from "./model-flags.js";

export interface TermFlags {
  readonly y?: string[];
  readonly x?: string[];
  readonly factor?: string[];
  readonly degree?: number;
  readonly knots?: number;
  readonly monotone?: "increasing" | "decreasing";
  readonly absorb?: string[];
}

/** A path may have a ~ too, but then it exists, or the ~ is at one end. */
const isFormula = (text: string): boolean =>
  /[^\s/\\]\s*~\s*[^\s/\\]/.test(text) && !existsSync(text);

export function splitArguments(given: readonly string[]): { paths: string[]; formula?: string } {
  const [formula, ...more] = given.filter(isFormula);
  const paths = given.filter((text) => !isFormula(text));
  if (more.length > 0) throw new Error(`give one formula, got ${more.length + 1}`);
  if (paths.length === 0) throw new Error("name a file to fit, or - for standard input");
  return { paths, formula };
}

function basisOf(x: readonly string[], { degree, knots, monotone }: TermFlags): Basis<"scalar"> {
  if (knots === undefined)
    return on(x, (degree ?? 1) === 1 ? affine() : polynomial(degree as number));
  if (x.length === 0) throw new Error("--knots needs --x");
  return concat(...x.map((name) => on(name, bspline({ degree, knots, monotone }))));
}

export function termOptions(
  formula: string | undefined,
  flags: TermFlags & ModelFlags,
): FileFitOptions {
  const { y, factor: factors, absorb, degree, knots, monotone, curve, start, nonlinear } = flags;
  if (formula !== undefined) {
    requireFor("--y and --x, and no formula", false, { knots, monotone, degree });
    if (y ?? flags.x) throw new Error("give either a formula or --y and --x, not both");
    return { formula, factors, absorb };
  }
  const x = [...new Set(flags.x)].filter((name) => !factors?.includes(name));
  if (!y) {
    throw new Error(
      'say what to explain with a formula in quotes, such as "y ~ x", or with --y COLUMN. See gramfit --help.',
    );
  }
  if (x.length === 0 && !factors)
    throw new Error(
      "name the predictors with --x COLUMNS or --factor COLUMNS. See gramfit --help.",
    );
  requireFor("--knots", knots !== undefined, { monotone });
  requireFor("a formula or --curve", curve !== undefined, { start, nonlinear });
  requireFor("a linear model, and not --curve", !curve, { factor: factors, degree, knots });
  const basis = curve ? undefined : withFactors(basisOf(x, flags), [...new Set(factors)]);
  return { y, x, factors, absorb, basis };
}
