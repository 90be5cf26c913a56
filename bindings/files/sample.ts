import type { Cells } from "./table.js";

/** A uniform sample of rows that pass once, by Vitter's reservoir method. The same rows give the same sample. */
export class Sample {
  private readonly kept: Cells[number][number][][] = [];
  private seen = 0;
  private state = 1;

  constructor(private readonly size: number) {}

  get cells(): Cells {
    return this.kept.map((column) =>
      column.every((value) => typeof value === "number") ? Float64Array.from(column) : column,
    );
  }

  add(batch: Cells): void {
    for (let i = 0; i < batch[0].length; i++, this.seen++) {
      const slot = this.seen < this.size ? this.seen : Math.floor(this.random() * (this.seen + 1));
      if (slot >= this.size) continue;
      batch.forEach((column, k) => ((this.kept[k] ??= [])[slot] = column[i]));
    }
  }

  /** Marsaglia's xorshift. */
  private random(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }
}
