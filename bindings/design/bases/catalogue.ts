// Bases from their descriptions, which is how they are stored and sent to workers.

import type { JsonReader } from "../../core/json.js";
import type { CurveDescription } from "../curves/curve.js";
import { symbolic } from "../curves/symbolic.js";
import type { Description } from "../schema.js";
import type { Basis, ScalarBasis } from "./basis.js";
import { spline, type SplineOptions } from "./bspline.js";
import { categorical, checkLevels, factor } from "./categorical.js";
import { chebyshev, legendre } from "./classical.js";
import { concat, on, tensor } from "./combinators.js";
import { fourier } from "./fourier.js";
import { interactions } from "./interactions.js";
import { affine, linear } from "./linear.js";
import { orthogonal, orthonormal } from "./orthogonal.js";
import { polynomial } from "./polynomial.js";
import { powers, reordered } from "./powers.js";
import { blockDesign, perOutput } from "./vector.js";

type Maker = (args: never, members: ScalarBasis[]) => Basis | null;

/** Each maker checks its arguments as it would a caller's. A basis that has callbacks has none. */
const MAKERS: Record<Description["name"], Maker | null> = {
  linear,
  affine,
  polynomial: ({ degree }) => polynomial(degree),
  reordered: ({ before }) => reordered(before),
  powers: ({ exponents }) => powers(exponents),
  chebyshev: ({ degree, domain }) => chebyshev(degree, { domain }),
  legendre: ({ degree, domain }) => legendre(degree, { domain }),
  orthogonal: ({ degree }) => orthogonal(degree),
  fourier,
  bspline: ({ strict, ...options }: SplineOptions & { strict?: unknown }) =>
    spline(options, strict === true),
  categorical,
  factor: ({ levels, reference, complete }) =>
    factor({ name: "factor", levels: levels && checkLevels(levels), reference, complete }),
  poly: ({ degree }) => orthonormal("poly", degree),
  interactions: (options, bases) => interactions(bases, options),
  on: ({ columns }, [basis]) => on(columns, basis),
  concat: (_, bases) => concat(...bases),
  tensor: (_, [a, b]) => tensor(a, b),
  perOutput: (_, bases) => perOutput(bases),
  blockDesign,
  curve: (args: Omit<CurveDescription, "name">) =>
    args.expressions ? symbolic({ name: "curve", ...args }) : null,
  custom: null,
  vector: null,
};

/** Null if the basis has callbacks. */
export function restoreBasis(saved: JsonReader): Basis | null {
  const make = MAKERS[saved.get("name").choice(Object.keys(MAKERS) as Description["name"][])];
  const members = saved.get("bases").optional((bases) => bases.list().map(restoreBasis)) ?? [];
  if (!make || members.includes(null)) return null;
  const args = Object.fromEntries(argumentsOf(saved.value as Description));
  return make(args as never, members as ScalarBasis[]);
}

function argumentsOf(description: Description): [string, unknown][] {
  return Object.entries(description)
    .filter(([key, value]) => key !== "name" && value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A description as text, which is the same for the same basis: `polynomial(degree: 2)`. */
export function spell(description: Description): string {
  const spellValue = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(spellValue).join(", ")}]`;
    return typeof value === "object" && value ? spell(value as Description) : JSON.stringify(value);
  };
  const spelt = argumentsOf(description).map(([key, value]) => `${key}: ${spellValue(value)}`);
  return `${description.name}(${spelt.join(", ")})`;
}
