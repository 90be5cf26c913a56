// Anderson's acceleration of an iteration x ← g(x) that converges linearly.

/** How many earlier steps are kept. */
const DEPTH = 6;

/** A difference is ignored if no more than this share of it is new. */
const DEPENDENT = 1e-6;

export class Anderson {
  /** The latest first: g(x), and g(x) − x. */
  private history: { image: Float64Array; step: Float64Array }[] = [];

  forget(): void {
    this.history = [];
  }

  /**
   * The mean of the latest images whose steps, under the same weights, most nearly cancel. It is `image` itself
   * if there is no other to go by.
   *
   * @param norms What puts the entries of x on one scale.
   */
  next(x: Float64Array, image: Float64Array, norms: ArrayLike<number>): Float64Array {
    const step = image.map((own, k) => own - x[k]);
    const earlier = this.history;
    this.history = [{ image, step }, ...earlier.slice(0, DEPTH - 1)];
    const dot = (a: Float64Array, b: Float64Array): number =>
      a.reduce((sum, own, k) => sum + own * norms[k] * (b[k] * norms[k]), 0);
    const less = (a: Float64Array, share: number, b: Float64Array): Float64Array =>
      a.map((own, k) => own - share * b[k]);

    // Gram and Schmidt's method on the differences of the steps, which those of the images follow.
    const basis: { u: Float64Array; v: Float64Array; squares: number }[] = [];
    let best = image;
    for (const own of earlier) {
      let [u, v] = [less(step, 1, own.step), less(image, 1, own.image)];
      const whole = dot(u, u);
      for (const axis of basis) {
        const share = dot(u, axis.u) / axis.squares;
        [u, v] = [less(u, share, axis.u), less(v, share, axis.v)];
      }
      const squares = dot(u, u);
      if (!(squares > DEPENDENT ** 2 * whole)) break;
      basis.push({ u, v, squares });
      best = less(best, dot(step, u) / squares, v);
    }
    return best;
  }
}
