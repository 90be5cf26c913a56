import type { Bin, Cloud } from "./protocol.js";

/** Up to this many points are drawn as they are. */
const MAX_DOTS = 3000;
const [ACROSS, DOWN] = [110, 44];

export function extent(values: Float64Array): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

/** Any number of points as at most a few thousand marks. */
export function cloudOf(x: Float64Array, y: Float64Array): Cloud {
  if (x.length <= MAX_DOTS)
    return { bins: Array.from(x, (value, i) => ({ x: value, y: y[i], count: 1 })), cell: null };
  const [[left, right], [bottom, top]] = [extent(x), extent(y)];
  const [width, height] = [(right - left || 1) / ACROSS, (top - bottom || 1) / DOWN];
  const counts = new Uint32Array(ACROSS * DOWN);
  for (let i = 0; i < x.length; i++) {
    const column = Math.min(ACROSS - 1, Math.floor((x[i] - left) / width));
    counts[column * DOWN + Math.min(DOWN - 1, Math.floor((y[i] - bottom) / height))]++;
  }
  const bins = Array.from(counts, (count, at): Bin => ({
    x: left + width * Math.floor(at / DOWN),
    y: bottom + height * (at % DOWN),
    count,
  }));
  return { bins: bins.filter(({ count }) => count > 0), cell: { width, height } };
}
