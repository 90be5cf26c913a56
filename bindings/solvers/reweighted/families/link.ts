// From the linear predictor η to the mean of y.

import { differentiate } from "../../../core/expression/derivative.js";
import { type Expression, input, number } from "../../../core/expression/expression.js";
import { Tape } from "../../../core/expression/tape.js";
import { Panel, TILE_ROWS } from "../../../core/panel.js";
import { scoped } from "../../../core/workspace.js";
import { define } from "../../../design/formula/define.js";
import type { LinkDefinition } from "./links.js";

/** An expression's derivative grows quickly with its order. */
const MAX_ORDER = 6;

export class Link {
  /** The mean, and as many of its derivatives as have been needed. */
  private readonly derivatives: Expression[];
  private readonly tapes: Tape[] = [];

  constructor(
    readonly definition: LinkDefinition,
    formulas: Readonly<Record<string, string>>,
  ) {
    const known = { eta: input(0), y: number(0), w: number(1) };
    const { mean, slope } = define(known, { ...formulas, slope: definition.slope });
    this.derivatives = [mean, slope];
  }

  /** The mean at each η, or a derivative of it. It is NaN where η has no mean. */
  mean(eta: Float64Array, order = 0): Float64Array {
    const { derivatives, definition } = this;
    for (let k = derivatives.length; k <= order; k++)
      derivatives.push(differentiate(derivatives[k - 1], 0));
    const tape = (this.tapes[order] ??= new Tape([derivatives[order]]));
    const values = new Float64Array(eta.length);
    scoped(() => {
      const tile = Panel.allocate(2, TILE_ROWS);
      const program = tape.load(TILE_ROWS, [tile.at], [tile.address(1)]);
      for (let start = 0; start < eta.length; start += TILE_ROWS) {
        const own = eta.subarray(start, start + TILE_ROWS);
        tile.view(0).set(own);
        program(own.length);
        values.set(tile.view(1, own.length), start);
      }
    });
    if (definition.atZero === undefined) return values;
    return values.map((value, i) => (eta[i] > 0 ? value : NaN));
  }

  /** The means that intervals of η span. The part of an interval that has none is cut off. */
  span(lower: Float64Array, upper: Float64Array): [lower: Float64Array, upper: Float64Array] {
    const { atZero } = this.definition;
    const [from, to] = [this.mean(lower), this.mean(upper)];
    for (let i = 0; i < from.length; i++) {
      const start = atZero !== undefined && lower[i] <= 0 ? atZero : from[i];
      [from[i], to[i]] = [Math.min(start, to[i]), Math.max(start, to[i])];
    }
    return [from, to];
  }

  /**
   * The mean's derivative by some predictors, or the mean itself by none: Faà di Bruno's formula.
   *
   * @param inner Gives the same of η.
   */
  compose(by: readonly number[], inner: (by: readonly number[]) => Float64Array): Float64Array {
    if (by.length > MAX_ORDER)
      throw new RangeError(`through a link, the order of a derivative is limited to ${MAX_ORDER}`);
    const known = new Map<string, Float64Array>();
    const once = (key: string, find: () => Float64Array): Float64Array =>
      known.get(key) ?? (known.set(key, find()).get(key) as Float64Array);
    const ofEta = (own: readonly number[]): Float64Array => once(`${own}`, () => inner(own));
    // ∂ μ⁽ᵏ⁾ = ∂η · μ⁽ᵏ⁺¹⁾, and Leibniz's rule shares the remaining derivatives between those two.
    const ofMean = (k: number, own: readonly number[]): Float64Array =>
      once(`${k}: ${own}`, () => {
        if (own.length === 0) return this.mean(ofEta([]), k);
        const [first, ...rest] = own;
        const sum = new Float64Array(ofEta([]).length);
        for (let subset = 0; subset < 2 ** rest.length; subset++) {
          const [left, right] = [1, 0].map((bit) =>
            rest.filter((_, j) => ((subset >> j) & 1) === bit),
          );
          const [a, b] = [ofEta([first, ...left]), ofMean(k + 1, right)];
          for (let i = 0; i < sum.length; i++) sum[i] += a[i] * b[i];
        }
        return sum;
      });
    return ofMean(0, by);
  }
}
