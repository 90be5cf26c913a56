/** Sums of `width` numbers for each key, in the order in which the keys first came. A key is three integers. */
export interface Sums {
  readonly keys: Int32Array;
  readonly values: Float64Array;
}

/** An odd number near 2³²/φ. */
const MIXER = 0x9e3779b1;

function hashOf(a: number, b: number, c: number): number {
  const mixed = Math.imul(a + Math.imul(b + Math.imul(c, MIXER), MIXER), MIXER);
  return mixed ^ (mixed >>> 15);
}

/** The sums start with room for so many keys. */
const FIRST_ROOM = 2 ** 11;

/** A hash table of such sums, which probes linearly. Memory that it never touches costs nothing, so it is never rehashed. */
export class KeyedSums {
  count = 0;
  readonly keys: Int32Array;
  values: Float64Array;
  /** Each holds a key's position plus one, or zero. At most half are in use. */
  private readonly slots: Int32Array;
  /** The same for each small key (a, 0, 0), which so costs one look in memory and not two. */
  private readonly direct: Int32Array;

  /** @param most How many keys there can be. */
  constructor(
    private readonly width: number,
    most: number,
  ) {
    this.keys = new Int32Array(3 * most);
    this.values = new Float64Array(width * Math.min(most, FIRST_ROOM));
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * most + 1)));
    this.direct = new Int32Array(most + 1);
  }

  /** The position of a key, which is entered if it is new. That may replace `values`. */
  find(a: number, b: number, c: number): number {
    const { direct, slots, keys } = this;
    if ((b | c) === 0 && a < direct.length) return (direct[a] ||= this.enter(a, 0, 0)) - 1;
    for (let slot = hashOf(a, b, c); ; slot++) {
      const k = (slots[(slot &= slots.length - 1)] ||= this.enter(a, b, c)) - 1;
      if (keys[3 * k] === a && keys[3 * k + 1] === b && keys[3 * k + 2] === c) return k;
    }
  }

  /** Writes where in `values` the sums of some keys start. */
  locate(a: Float64Array, b: Float64Array, c: Int32Array, out: Int32Array): void {
    const { slots, width } = this;
    // Reading all the slots first lets the cache's misses overlap.
    if (b[0] !== 0 || c[0] !== 0)
      for (let i = 0; i < a.length; i++)
        out[i] = slots[hashOf(a[i] | 0, b[i] | 0, c[i]) & (slots.length - 1)];
    for (let i = 0; i < a.length; i++) out[i] = width * this.find(a[i] | 0, b[i] | 0, c[i]);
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
    return { keys: keys.slice(0, 3 * count), values: values.subarray(0, width * count) };
  }

  /** Returns the new key's position plus one. */
  private enter(a: number, b: number, c: number): number {
    const { keys, values, width } = this;
    const k = this.count++;
    keys[3 * k] = a;
    keys[3 * k + 1] = b;
    keys[3 * k + 2] = c;
    if (k * width === values.length && width > 0)
      (this.values = new Float64Array(width * Math.min(8 * k, keys.length / 3))).set(values);
    return k + 1;
  }
}
