// The rank of the indicators of three or more factors. Each level of the largest counts once, and leaves equations on
// the effects of the others: they add up to the same in all its cells. These are eliminated exactly, modulo a prime.

import { scatteredSign } from "../../core/numbers.js";
import type { Cells } from "./cells.js";
import { peel } from "./peeling.js";

/** The product of two remainders is exact in a double. */
const PRIME = 2 ** 26 - 5;

/** The most entries that an elimination may touch: so many, and a few for each cell. */
const [WORK, WORK_PER_CELL] = [3e7, 32];

/** More than so many effects of a random null vector, which are about 1 in size, do not agree so closely by chance. */
const [CROWD, CLOSE] = [8, 1e-11];

/** A sparse vector of remainders, by level. */
type Combination = Map<number, number>;

const remainder = (value: number): number => value - PRIME * Math.floor(value / PRIME);

/** By Euclid's algorithm, as PRIME = q·value + r makes 1/value = −q/r. */
const reciprocal = (value: number): number =>
  value > 1 ? remainder(-Math.floor(PRIME / value) * reciprocal(PRIME % value)) : 1;

/**
 * For each level, one whose effect is the same in every null vector. Levels that mix well would fill an elimination,
 * and this leaves only a few of them.
 */
function representatives(random: Float64Array): Int32Array {
  const firsts = new Map<number, number>();
  const counts = new Int32Array(random.length);
  return counts
    .map((_, level) => {
      const bin = Math.round(random[level] / CLOSE);
      const first = firsts.get(bin) ?? (firsts.set(bin, level), level);
      counts[first]++;
      return first;
    })
    .map((first, level) => (counts[first] > CROWD ? first : level));
}

/**
 * For each cell, its level of the largest factor and then the representatives of its others. Cells whose equation is
 * empty, or was seen lately, are left out.
 *
 * @param keys For each level, a number that no sum of a few others gives.
 */
function tableOf(
  { starts, others, levels, size }: Cells,
  same: Int32Array,
  keys: Float64Array,
): Int32Array {
  const table = new Int32Array(levels.length + levels.length / others);
  const seen = new Float64Array(2 ** 16);
  let end = 0;
  for (let g = 0, cell = 0; g + 1 < starts.length; g++) {
    for (let first = 0; cell < starts[g + 1]; cell++) {
      let key = 0;
      table[end] = size + g;
      for (let k = 0; k < others; k++)
        key += keys[(table[end + k + 1] = same[levels[cell * others + k]])];
      const slot = ((key - first) * 2 ** 24) & 0xffff;
      if (cell === starts[g]) first = key;
      else if (key === first || seen[slot] === key - first) continue;
      else seen[slot] = key - first;
      end += others + 1;
    }
    if (table[end - 2 * others - 2] !== size + g) end -= others + 1;
  }
  return table.subarray(0, end);
}

/**
 * It is NaN if it would take too long.
 *
 * @param random A random null vector's effects, for the levels that the cells list.
 * @param most An upper bound, at which the search ends.
 */
export function exactRank(cells: Cells, random: Float64Array, most: number): number {
  const { starts, size } = cells;
  const [groups, width] = [starts.length - 1, cells.others + 1];
  const same = representatives(random);
  // Sums of the hashes themselves can agree for neighbouring levels.
  const keys = random.map((_, level) => 1 / scatteredSign(level));
  const table = tableOf(cells, same, keys);
  let rank = groups + same.filter((own, level) => own !== level).length;
  let work = WORK + WORK_PER_CELL * starts[groups];
  // The equations so far give each effect as a combination of those that are still free.
  const effects = new Array<Combination>(size);
  const dependents = new Array<number[]>(size);
  const effectOf = (level: number): Combination => (effects[level] ??= new Map([[level, 1]]));
  const dependentsOf = (free: number): number[] => (dependents[free] ??= [free]);
  // One solution of them, drawn at random. It obeys only such other equations as follow from them.
  const solution = keys.map((key) => remainder(Math.floor(key * 2 ** 48)));

  const add = (to: Combination, factor: number, from: Combination, owner = -1): void => {
    work -= from.size;
    from.forEach((value, free) => {
      const before = to.get(free) ?? 0;
      const sum = remainder(before + factor * value);
      if (sum) to.set(free, sum);
      else to.delete(free);
      if (!before && owner >= 0) dependentsOf(free).push(owner);
    });
  };

  const equate = (first: number, cell: number): void => {
    let miss = 0;
    for (let k = 1; k < width; k++)
      miss += solution[table[cell * width + k]] - solution[table[first * width + k]];
    miss = remainder(miss);
    if (!miss) return;
    const equation: Combination = new Map();
    for (let k = 1; k < width; k++) {
      add(equation, 1, effectOf(table[cell * width + k]));
      add(equation, -1, effectOf(table[first * width + k]));
    }
    const pivot = [...equation.keys()].reduce((a, b) =>
      dependentsOf(b).length < dependentsOf(a).length ? b : a,
    );
    const scale = reciprocal(equation.get(pivot) as number);
    for (const level of dependentsOf(pivot).splice(0)) {
      const factor = remainder(-scale * (effectOf(level).get(pivot) ?? 0));
      if (factor) add(effects[level], factor, equation, level);
      solution[level] = remainder(solution[level] + factor * miss);
    }
    rank++;
  };

  const firsts = new Int32Array(size + groups).fill(-1);
  peel(table, width, firsts.length, (cell) => {
    const group = table[cell * width];
    if (firsts[group] < 0) firsts[group] = cell;
    else equate(firsts[group], cell);
    return rank < most && work > 0;
  });
  return work > 0 ? rank : NaN;
}
