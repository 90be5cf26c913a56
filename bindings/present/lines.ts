// Curves and bands, from points in pixels.

import { round } from "./svg.js";

export type Point = readonly [x: number, y: number];

/** Half the width of a thin line, in pixels. */
const TOLERANCE = 0.2;

/** Without the points that lie on a straight line between their neighbours. The x must increase. */
function simplify(points: readonly Point[]): Point[] {
  const kept = [points[0]];
  let [least, most] = [-Infinity, Infinity];
  for (let k = 1; k < points.length; k++) {
    const [x, y] = points[k];
    const slope = (shift: number): number => {
      const [fromX, fromY] = kept[kept.length - 1];
      return (y + shift - fromY) / (x - fromX);
    };
    if (slope(0) < least || slope(0) > most) {
      kept.push(points[k - 1]);
      [least, most] = [-Infinity, Infinity];
    }
    [least, most] = [Math.max(least, slope(-TOLERANCE)), Math.min(most, slope(TOLERANCE))];
  }
  return [...kept, points[points.length - 1]];
}

const join = (points: readonly Point[]): string =>
  `M${points.map((point) => point.map(round).join(" ")).join(" ")}`;

/** The stretches between the points where a curve has no value. */
function stretches(points: readonly Point[]): Point[][] {
  const all: Point[][] = [[]];
  for (const point of points) {
    if (Number.isFinite(point[1])) all[all.length - 1].push(point);
    else all.push([]);
  }
  return all.filter((own) => own.length > 0).map(simplify);
}

export const line = (points: readonly Point[]): string => stretches(points).map(join).join("");

/** The two must have values at the same points. */
export function band(lower: readonly Point[], upper: readonly Point[]): string {
  const above = stretches(upper);
  return stretches(lower)
    .map((below, k) => `${join([...below, ...above[k].reverse()])}z`)
    .join("");
}
