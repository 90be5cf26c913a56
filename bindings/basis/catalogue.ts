import type { Field } from "../field.js";
import type { Basis, Description, ScalarBasis } from "./basis.js";
import { affine, linear } from "./linear.js";
import { polynomial } from "./polynomial.js";
import { blockDesign, perOutput } from "./vector.js";

/** How to make each basis again from its description. One that has callbacks cannot be. */
const MAKERS: Record<string, (saved: Field) => Basis | null> = {
  linear: () => linear(),
  affine: () => affine(),
  polynomial: (saved) => polynomial(saved.get("degree").integer()),
  custom: () => null,
  vector: () => null,
  blockDesign: (saved) =>
    blockDesign({
      outputs: saved.get("outputs").integer(),
      names: saved.get("names").optional((names) => names.texts()) ?? undefined,
    }),
  perOutput(saved) {
    const bases = saved.get("bases").list().map(restoreBasis);
    return bases.includes(null) ? null : perOutput(bases as ScalarBasis[]);
  },
};

export function restoreBasis(saved: Field): Basis | null {
  return MAKERS[saved.get("name").choice(Object.keys(MAKERS))](saved);
}

/** A description as text, which is the same for the same basis: `polynomial(degree: 2)`. */
export function spell({ name, ...rest }: Description): string {
  const spellValue = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(spellValue).join(", ")}]`;
    return typeof value === "object" && value ? spell(value as Description) : JSON.stringify(value);
  };
  const keys = Object.keys(rest).sort();
  return `${name}(${keys.map((key) => `${key}: ${spellValue(rest[key])}`).join(", ")})`;
}
