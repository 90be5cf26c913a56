/** Each row's side, its distance from the fit on that side, and its weight. */
export interface Rows {
  readonly sides: Int8Array;
  readonly gaps: Float64Array;
  readonly weights: Float64Array;
}

/**
 * The kinks of a convex, piecewise linear function along a line. Each belongs to a row, lies at some step, and adds
 * a gain to the slope.
 */
export class Breakpoints {
  readonly rows: Int32Array;
  readonly steps: Float64Array;
  private readonly gains: Float64Array;
  private count = 0;

  constructor(capacity: number) {
    this.rows = new Int32Array(capacity);
    this.steps = new Float64Array(capacity);
    this.gains = new Float64Array(capacity);
  }

  /**
   * Those where a gap closes within a limit, at a rate of direction·side·product. It has no branch, which half the
   * rows would take.
   */
  collect(
    support: Int32Array,
    { sides, gaps, weights }: Rows,
    product: Float64Array,
    direction: number,
    limit: number,
  ): void {
    const { rows, steps, gains } = this;
    let count = 0;
    for (let k = 0; k < support.length; k++) {
      const i = support[k];
      const rate = direction * product[i] * sides[i];
      rows[count] = i;
      count += +(gaps[i] < limit * rate) & +(rate > 0);
    }
    for (let k = 0; k < count; k++) {
      const rate = Math.abs(product[rows[k]]);
      steps[k] = gaps[rows[k]] / rate;
      gains[k] = weights[rows[k]] * rate;
    }
    this.count = count;
  }

  /**
   * A weighted quantile, by Hoare's selection. It returns the place of the first kink at which the gains add up to
   * more than is needed, having moved the earlier ones before it, or −1 if there is none.
   */
  select(needed: number): number {
    const { steps, gains } = this;
    // The answer lies from low up to high, or else is the pivot that was last found to be enough.
    let found = -1;
    for (let low = 0, high = this.count; low < high;) {
      const pivot = steps[(low + high) >> 1];
      this.swap((low + high) >> 1, high - 1);
      let [place, before] = [low, 0];
      for (let k = low; k < high - 1; k++) {
        // Equal steps go to either side in turn, or many of them would take quadratic time.
        const earlier = +(steps[k] < pivot) | (+(steps[k] === pivot) & k);
        this.swap(k, place);
        place += earlier;
      }
      for (let k = low; k < place; k++) before += gains[k];
      this.swap(place, high - 1);
      if (before + gains[place] > needed) {
        found = high = place;
        if (before <= needed) break;
      } else {
        needed -= before + gains[place];
        low = place + 1;
      }
    }
    return found;
  }

  private swap(i: number, j: number): void {
    const { rows, steps, gains } = this;
    const row = rows[i];
    const step = steps[i];
    const gain = gains[i];
    rows[i] = rows[j];
    steps[i] = steps[j];
    gains[i] = gains[j];
    rows[j] = row;
    steps[j] = step;
    gains[j] = gain;
  }
}
