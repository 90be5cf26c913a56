// The nearest minimum of a function of one variable.

export interface Point {
  readonly x: number;
  readonly value: number;
}

const GOLDEN = (3 - Math.sqrt(5)) / 2;

/** How closely the minimum is located, and the differences in value that are too small to locate it by. */
const [PRECISION, NOISE] = [1e-4, 1e-9];

/** A fall in value that is not worth another stride, as on the way to a limit at infinity. */
export const FLAT = 1e-4;

/** Walks downhill from the point within some limits that is nearest a start, and refines the first bracket that it finds. */
export function descend(
  f: (x: number) => number,
  start: Point,
  stride: number,
  [least, most]: readonly [number, number],
): Point {
  const at = (x: number): Point => {
    const within = Math.min(Math.max(x, least), most);
    return within === start.x ? start : { x: within, value: f(within) };
  };
  let best = at(start.x);
  let [behind, ahead] = [at(best.x - stride), at(best.x + stride)];
  if (behind.value < ahead.value) [behind, ahead, stride] = [ahead, behind, -stride];
  while (ahead.value < best.value - FLAT) {
    [behind, best] = [best, ahead];
    // A longer stride than a unit could step over the next ridge.
    stride = Math.sign(stride) * Math.min(2 * Math.abs(stride), 1);
    ahead = at(best.x + stride);
  }
  if (ahead.x === best.x) return best;
  if (ahead.value <= best.value) {
    const middle = at((best.x + ahead.x) / 2);
    if (!(middle.value < ahead.value)) return best;
    [behind, best] = [best, middle];
  }
  if (behind.x === best.x || behind.value < best.value) return best;
  return stride > 0 ? refine(at, behind, best, ahead) : refine(at, ahead, best, behind);
}

/** Parabolic interpolation, with a golden section wherever two steps have not halved the bracket. */
function refine(at: (x: number) => Point, left: Point, best: Point, right: Point): Point {
  for (let [earlier, previous] = [Infinity, Infinity]; ;) {
    const [below, above] = [best.x - left.x, right.x - best.x];
    const [p, q] = [below * (right.value - best.value), above * (left.value - best.value)];
    const vertex = (q * above - p * below) / (2 * (p + q));
    const width = below + above;
    const settled = Math.abs(vertex) < PRECISION && width < 0.1;
    if (settled || width < 4 * PRECISION || !(p + q > NOISE * width)) return best;
    const trusted = Math.abs(vertex) >= PRECISION / 2 && width < earlier / 2;
    const next = at(best.x + (trusted ? vertex : GOLDEN * (above > below ? above : -below)));
    [earlier, previous] = [previous, width];
    const [better, worse] = next.value < best.value ? [next, best] : [best, next];
    [left, best, right] = worse.x < better.x ? [worse, better, right] : [left, better, worse];
  }
}
