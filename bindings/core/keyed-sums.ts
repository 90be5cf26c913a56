/** Sums of `width` numbers for each key, in the order in which the keys first came. A key is three integers. */
export interface Sums {
  readonly keys: Int32Array;
  readonly values: Float64Array;
}

/** Gathers such sums in a hash table with chaining. Keys that differ only in a small first integer never collide. */
export class KeyedSums {
  count = 0;
  keys = new Int32Array();
  values = new Float64Array();
  /** Each holds a position plus one, or zero: that of a chain's first key, and that of the key after each. */
  private heads = new Int32Array();
  private next = new Int32Array();

  constructor(private readonly width: number) {
    this.grow(64);
  }

  /** The position of a key, which is entered if it is new. That may replace `values`. */
  find(a: number, b: number, c: number): number {
    const { keys, next } = this;
    for (let k = this.heads[this.chainOf(a, b, c)] - 1; k >= 0; k = next[k] - 1)
      if (keys[3 * k] === a && keys[3 * k + 1] === b && keys[3 * k + 2] === c) return k;
    if (this.count === next.length) this.grow(4 * this.count);
    return this.enter(this.count++, a, b, c);
  }

  add({ keys, values }: Sums): this {
    const { width } = this;
    for (let k = 0, from = 0; k < keys.length; k += 3) {
      const to = width * this.find(keys[k], keys[k + 1], keys[k + 2]);
      for (let j = 0, own = this.values; j < width; j++) own[to + j] += values[from++];
    }
    return this;
  }

  save(): Sums {
    const { keys, values, count, width } = this;
    return { keys: keys.subarray(0, 3 * count), values: values.subarray(0, width * count) };
  }

  private chainOf(a: number, b: number, c: number): number {
    const mixed = Math.imul(Math.imul(b, 0x85ebca6b) + c, 0x9e3779b1);
    return (a + (mixed ^ (mixed >>> 15))) & (this.heads.length - 1);
  }

  private enter(k: number, a: number, b: number, c: number): number {
    const { keys, heads } = this;
    const chain = this.chainOf(a, b, c);
    keys[3 * k] = a;
    keys[3 * k + 1] = b;
    keys[3 * k + 2] = c;
    this.next[k] = heads[chain];
    heads[chain] = k + 1;
    return k;
  }

  private grow(room: number): void {
    const { keys, values } = this;
    (this.values = new Float64Array(room * this.width)).set(values);
    [this.keys, this.heads, this.next] = [3, 1, 1].map((each) => new Int32Array(each * room));
    for (let k = 0; k < this.count; k++)
      this.enter(k, keys[3 * k], keys[3 * k + 1], keys[3 * k + 2]);
  }
}
