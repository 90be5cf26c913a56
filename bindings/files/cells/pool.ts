// One column across several files. Each may prove its own convention, but a guess must hold for them all.

import { quote, TableError } from "../errors.js";
import { basisOf, besideNumber, type Convention, looksGrouped, READINGS } from "./numbers.js";

type Reading = keyof typeof READINGS;

const RIVALS = { ".": ",", ",": ".", dmy: "mdy", mdy: "dmy" } as const;
const NAMES = {
  ".": "decimal points",
  ",": "decimal commas",
  dmy: "the day first",
  mdy: "the month first",
};

export class ConventionPool {
  private merged: Convention;
  /** The first file that proved each reading, and the first that was read so without proof. */
  private readonly proved = new Map<Reading, string>();
  private readonly guessed = new Map<Reading, string>();
  private assumedIn?: string;
  private unitIn?: string;
  private readonly column: string;

  constructor(
    name: string,
    private readonly firstFile: string,
    dates: boolean,
  ) {
    this.column = `column ${quote(name)}`;
    this.merged = { dates };
  }

  /** What the files agree on. */
  get convention(): Convention {
    const disputed = [...this.proved.keys()].some((reading) => this.proved.has(RIVALS[reading]));
    const { dates, unit } = this.merged;
    return disputed ? { dates, unit } : this.merged;
  }

  /** What may settle a doubt in the next file. An assumption settles nothing. */
  get proof(): Partial<Convention> {
    const { order, decimal, grouped } = this.convention;
    return this.proved.size === 0 ? {} : { order, decimal, grouped };
  }

  add(file: string, convention: Convention): void {
    const { dates, unit, shapes = 0 } = convention;
    if (dates !== this.merged.dates) {
      const [here, there] = dates ? ["dates", "numbers"] : ["numbers", "dates"];
      throw new TableError(
        `${this.column} holds ${here}, but in ${this.firstFile} it holds ${there}`,
      );
    }
    if (unit !== undefined) this.checkUnit(file, unit);
    const reading = dates ? convention.order : convention.decimal;
    if (reading) {
      const basis = basisOf(convention);
      const files = basis === "proved" ? this.proved : this.guessed;
      if (!files.has(reading)) files.set(reading, file);
      if (basis === "assumed") this.assumedIn ??= file;
      this.checkGuesses();
    }
    this.merged = { ...this.merged, ...convention, shapes: shapes | (this.merged.shapes ?? 0) };
  }

  /** Throws if the files together speak against the decimal points that one of them assumed in any of these columns. */
  static finish(pools: readonly ConventionPool[]): void {
    const commasLikely = pools.some(({ proved }) => proved.has(","));
    for (const pool of pools) pool.checkAssumption(commasLikely);
  }

  private checkAssumption(commasLikely: boolean): void {
    if (this.assumedIn === undefined || this.proved.size > 0) return;
    if (commasLikely || looksGrouped(this.merged))
      throw new TableError(
        `beside the other files, ${this.column} of ${this.assumedIn} could have a decimal point or a thousands separator`,
        [READINGS[","], READINGS["."]],
      );
  }

  private checkUnit(file: string, unit: string): void {
    const { unit: known = unit } = this.merged;
    this.unitIn ??= file;
    if (unit !== known)
      throw new TableError(
        `${this.column} has ${besideNumber(unit)} beside its numbers, but in ${this.unitIn} it has ${besideNumber(known)}. Give every value the same unit or mark, or none.`,
      );
  }

  private checkGuesses(): void {
    for (const [guess, file] of this.guessed) {
      const rival = RIVALS[guess];
      const witness = this.proved.get(rival);
      if (witness !== undefined)
        throw new TableError(
          `${this.column} has ${NAMES[rival]} in ${witness}, but was read with ${NAMES[guess]} in ${file}, where no cell shows which is right. Write it in one way.`,
          this.proved.has(guess) ? [] : [READINGS[rival]],
        );
    }
  }
}
