// Each part is read by itself, so what one reader would have compared across files is compared here.

import { likeness } from "../../files/cells/levels.js";
import { ConventionPool } from "../../files/cells/pool.js";
import { quote } from "../../files/errors.js";
import type { Convention } from "../../files/node.js";

/** How some part wrote a column of numbers or dates. */
export interface Sighting {
  readonly part: number;
  readonly name: string;
  readonly convention: Convention;
}

/** The first part to have each way of writing a column. */
export function distinct(sightings: readonly Sighting[]): Sighting[] {
  const backwards = [...sightings].sort((a, b) => b.part - a.part);
  const byWay = new Map(backwards.map((own) => [JSON.stringify([own.name, own.convention]), own]));
  return [...byWay.values()].sort((a, b) => a.part - b.part);
}

/** The same error, with its remedies, saying where it was met. */
export const inPart = (part: number, error: Error): Error =>
  Object.assign(error, { message: `part ${part}: ${error.message}` });

/** Throws if two parts contradict each other, as in their units. */
export function agreedConventions(sightings: readonly Sighting[]): Map<string, Convention> {
  const pools = new Map<string, ConventionPool>();
  for (const { part, name, convention } of sightings) {
    const pool = pools.get(name) ?? new ConventionPool(name, `part ${part}`, convention.dates);
    pools.set(name, pool);
    try {
      pool.add(`part ${part}`, convention);
    } catch (error) {
      throw inPart(part, error as Error);
    }
  }
  ConventionPool.finish([...pools.values()]);
  return new Map(Array.from(pools, ([name, { convention }]) => [name, convention]));
}

/** The words that each column holds. */
export type Spellings = Map<string, Set<string>>;

export function addSpellings(spellings: Spellings, name: string, values: Iterable<unknown>): void {
  const words = spellings.get(name) ?? new Set();
  for (const value of values) if (typeof value === "string") words.add(value);
  spellings.set(name, words);
}

/** Throws if two parts have spelt one level differently. */
export function checkSpellings(spellings: Spellings): void {
  for (const [name, words] of spellings) {
    const byLikeness = new Map<string, string>();
    for (const word of words) {
      const like = byLikeness.get(likeness(word));
      if (like !== undefined)
        throw new Error(
          `column ${quote(name)} has ${quote(like)} in one part, and ${quote(word)} in another. ` +
            "Spell them alike, or use --similar-levels keep if they differ.",
        );
      byLikeness.set(likeness(word), word);
    }
  }
}
