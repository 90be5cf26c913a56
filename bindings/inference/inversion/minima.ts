import { generate } from "../../core/arrays.js";

export type Direction = 1 | -1;

/** A sparse table: the minimum of every run of 2ʲ values. It finds the end of a run above any level in log n steps. */
export class Minima {
  private readonly tables: Float64Array[];

  constructor(values: Float64Array) {
    this.tables = [values];
    for (let half = 1; 2 * half <= values.length; half *= 2) {
      const last = this.tables[this.tables.length - 1];
      this.tables.push(generate(last.length - half, (k) => Math.min(last[k], last[k + half])));
    }
  }

  /** The first position from k on whose value is NaN or not above the level. Failing that, the one past the end. */
  reach(level: number, k: number, direction: Direction): number {
    for (let j = this.tables.length - 1; j >= 0; j--) {
      const minima = this.tables[j];
      const first = direction > 0 ? k : k + 1 - (1 << j);
      if (first >= 0 && first < minima.length && minima[first] > level) k += direction << j;
    }
    return k;
  }
}
