/** Rows drawn at random without replacement, and the same on every run. */
export class Subsets {
  private readonly order: Int32Array;
  private state = 0;

  constructor(rows: number) {
    this.order = new Int32Array(rows).map((_, i) => i);
  }

  /** Row k of a subset, by Fisher and Yates's shuffle. Ask for them in turn: 0 begins a new subset. */
  draw(k: number): number {
    const { order } = this;
    const other = k + Math.floor(this.uniform() * (order.length - k));
    const row = order[other];
    order[other] = order[k];
    return (order[k] = row);
  }

  /** Multiples of the golden ratio, through an integer hash. */
  private uniform(): number {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
}
