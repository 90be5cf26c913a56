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

  clear(): void {
    this.count = 0;
  }

  add(row: number, step: number, gain: number): void {
    const k = this.count++;
    this.rows[k] = row;
    this.steps[k] = step;
    this.gains[k] = gain;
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
      let [place, before, turn] = [low, 0, false];
      for (let k = low; k < high - 1; k++) {
        // Equal steps go to either side in turn, or many of them would take quadratic time.
        if (steps[k] < pivot || (steps[k] === pivot && (turn = !turn))) {
          before += gains[k];
          this.swap(k, place++);
        }
      }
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
