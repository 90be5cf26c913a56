// What a basis becomes once the data's columns are known.

import type { Coordinates } from "../coordinates/coordinates.js";
import type { Profile } from "../coordinates/profile.js";
import { type Constant, Shifted } from "../coordinates/shifted.js";
import type { Field } from "../field.js";

/** The caller's code, as a function from the columns of a tile of x to `width` further columns. */
export interface Callback {
  readonly width: number;
  evaluate(x: Float64Array[], out: Float64Array[], rows: number): void;
  /** What to call one of those columns in a message. */
  label(column: number): string;
}

/** The terms of one output: `size` functions of `inputs` adjacent columns. */
export interface Part {
  readonly size: number;
  readonly inputs: number;
  /** Where the inputs come from: a callback's columns, or x itself. */
  readonly callback: Callback | null;
  /** The first of those columns to be read. */
  readonly offset: number;
  /** Whether its terms are its inputs, after a constant if one is added. They can be prepared in place. */
  readonly plain: boolean;
  /** Working coordinates that suit inputs with these profiles. */
  coordinates(profiles: readonly Profile[]): Coordinates;
  /** The coordinates whose `save` gave this. */
  restore(saved: Field): Coordinates;
}

export interface Design {
  readonly terms: readonly string[];
  /** One part for a scalar basis, otherwise one for each output. */
  readonly parts: readonly Part[];
  /** Whether all parts multiply the same coefficients, rather than each its own. */
  readonly shared: boolean;
}

export const INTERCEPT = "(Intercept)";

/** A part whose terms are its inputs. */
export function plainPart(
  inputs: number,
  constant: Constant,
  callback: Callback | null = null,
  offset = 0,
): Part {
  const size = constant === "added" ? inputs + 1 : inputs;
  const coordinates = (profiles: readonly Profile[]): Shifted => Shifted.choose(profiles, constant);
  const restore = (saved: Field): Shifted => Shifted.restore(saved, size, constant);
  return { size, inputs, callback, offset, plain: true, coordinates, restore };
}

export function scalarDesign(terms: readonly string[], part: Part): Design {
  return { terms, parts: [part], shared: false };
}
