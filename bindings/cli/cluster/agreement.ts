// Each part is read by itself, so what one reader would have compared across files is compared here.

import { LevelReader } from "../../files/cells/levels.js";
import { ConventionPool } from "../../files/cells/pool.js";
import { quote } from "../../files/errors.js";
import type { Convention, Dialect } from "../../files/node.js";
import type { Fit } from "../../index.js";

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

/** Throws if two parts contradict each other, as in their units. */
export function agreedConventions(sightings: readonly Sighting[]): Map<string, Convention> {
  const pools = new Map<string, ConventionPool>();
  for (const { part, name, convention } of sightings) {
    const pool = pools.get(name) ?? new ConventionPool(name, `part ${part}`, convention.dates);
    pools.set(name, pool);
    try {
      pool.add(`part ${part}`, convention);
    } catch (error) {
      throw Object.assign(error as Error, { message: `part ${part}: ${(error as Error).message}` });
    }
  }
  ConventionPool.finish([...pools.values()]);
  return new Map(Array.from(pools, ([name, { convention }]) => [name, convention]));
}

/** Throws if two parts have spelt one level differently. */
export function checkLevels({ predictors }: Fit, { similarLevels }: Dialect): void {
  if (similarLevels === "keep") return;
  for (const { name, levels = [] } of predictors) {
    const reader = new LevelReader(
      { similarLevels: "merge", naLevel: "keep" },
      { levels: 0, characters: 0 },
    );
    for (const level of levels) {
      const like = typeof level === "string" ? reader.read(level) : level;
      if (like === level) continue;
      throw new Error(
        `column ${quote(name)} has ${quote(String(like))} in one part, and ${quote(String(level))} in another. ` +
          "Spell them alike, or use --similar-levels keep if they differ.",
      );
    }
  }
}
