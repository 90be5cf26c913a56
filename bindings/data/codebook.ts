/** A table of integers starts this far below zero. */
export const BELOW = 128;

/** A `Map` holds no more than twice as many. */
export const MAX_REMEMBERED = 2 ** 23;

const EMPTY = /* @__PURE__ */ new Int32Array(0);

/** A map from values to codes, which count from 1. Small integers index a table, and are never hashed. */
export class Codebook {
  /** The code of k is at k + BELOW. */
  table = EMPTY;
  private readonly others = new Map<unknown, number>();
  /** The length that the table may grow to. */
  private readonly reach: number;

  /** @param uses About how often it will be used, which decides how long a table is worth clearing. */
  constructor(uses: number) {
    this.reach = Math.min(16 * uses, 2 ** 24);
  }

  /** Zero for a value that has no code. */
  get(value: unknown): number {
    if (!this.tabulates(value)) return this.others.get(value) ?? 0;
    const slot = (value | 0) + BELOW;
    return slot < this.table.length ? this.table[slot] : 0;
  }

  /** Returns the code. Past millions of values, earlier ones may be forgotten. */
  set(value: unknown, code: number): number {
    if (!this.tabulates(value)) {
      if (this.others.size === MAX_REMEMBERED) this.others.clear();
      this.others.set(value, code);
      return code;
    }
    const { table } = this;
    const slot = (value | 0) + BELOW;
    if (slot >= table.length)
      (this.table = new Int32Array(Math.min(2 * slot + 1, this.reach))).set(table);
    return (this.table[slot] = code);
  }

  /** The values in the table, ascending. */
  integers(): number[] {
    const integers: number[] = [];
    for (let slot = 0, { table } = this; slot < table.length; slot++)
      if (table[slot] !== 0) integers.push(slot - BELOW);
    return integers;
  }

  /** Whether a value has a place in the table. */
  tabulates(value: unknown): value is number {
    if (typeof value !== "number") return false;
    return (value | 0) === value && value >= -BELOW && value < this.reach - BELOW;
  }
}
