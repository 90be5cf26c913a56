// Splines under a roughness penalty, with λ chosen by GCV.

import * as g from "gramfit";
import { type Case, entry, type Peer, python, R } from "./contest.js";
import { curve, vector } from "./data.js";

const GRID = vector(21, (k) => (k - 10) / 11);

/** Each stops its search for λ at a tolerance of its own. */
const roughly = (peer: Peer): Peer => ({ ...peer, digits: 2 });

/** Its "cr" is the natural cubic spline with the same penalty. Only `discrete` fits, which round x, use REML. */
function bam(data: Record<string, Float64Array>, formula: string, grid: string): Peer[] {
  return [
    ["mgcv bam", 'method = "GCV.Cp"'],
    ["mgcv bam discrete", "discrete = TRUE"],
  ].map(([name, options]) =>
    roughly(
      R(
        name,
        { ...data, grid: GRID },
        `suppressMessages(library(mgcv))\npredict(bam(${formula}, ${options}), data.frame(${grid}))`,
      ),
    ),
  );
}

export const SMOOTHING: Case[] = [
  entry("smoothing spline, a knot at each x", "200 2e3>2", (draw) => {
    const { x, y } = curve(draw, { sorted: true });
    const basis = g.bspline({ knots: x.subarray(1, -1), natural: true });
    const code = `from scipy.interpolate import make_smoothing_spline
      make_smoothing_spline(x, y)(grid)`;
    // Its search is on a linear scale, and needs spacings of about one.
    const stretched = (values: Float64Array): Float64Array =>
      values.map((own) => (own * draw.n) / 50);
    return [
      () => g.fit(x, y, { basis, penalty: g.roughness() }).predict(GRID),
      roughly(
        python("SciPy make_smoothing_spline", { x: stretched(x), y, grid: stretched(GRID) }, code),
      ),
    ];
  }),
  entry("penalised spline", "1e3x40 1e6x40>2", (draw) => {
    const { x, y } = curve(draw);
    const basis = g.bspline({ knots: draw.m - 2, natural: true });
    return [
      () => g.fit(x, y, { basis, penalty: g.roughness() }).predict(GRID),
      ...bam({ x, y }, `y ~ s(x, bs = "cr", k = ${draw.m})`, "x = grid").reverse(),
    ];
  }),
  entry("additive model, two splines", "1e5x20>2", (draw) => {
    const [{ x, y: first }, { x: z, y: second }] = [curve(draw), curve(draw)];
    const data = { x, z, y: first.map((own, i) => own + second[i] / 2) };
    const ours = `y ~ ns(x, df = ${draw.m - 1}) + ns(z, df = ${draw.m - 1})`;
    const theirs = `y ~ s(x, bs = "cr", k = ${draw.m}) + s(z, bs = "cr", k = ${draw.m})`;
    return [
      () => g.fit(ours, data, { penalty: g.roughness() }).predict({ x: GRID, z: GRID }),
      ...bam(data, theirs, "x = grid, z = grid").reverse(),
    ];
  }),
];
