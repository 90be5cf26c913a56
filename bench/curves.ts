// Nonlinear least squares. SciPy stops at about half the digits, so its answers need agree to only five.

import * as g from "gramfit";
import { levenbergMarquardt } from "ml-levenberg-marquardt";
import { range } from "../test/support/numbers.js";
import { type Arrays, type Case, type Draw, entry, js, type Peer, python } from "./contest.js";
import { vector } from "./data.js";

type Scatter = { x: Float64Array; y: Float64Array };

const scipy = (name: string, arrays: Arrays, code: string): Peer => ({
  ...python(`SciPy curve_fit${name}`, arrays, code),
  digits: 5,
});

function scatter({ n, random }: Draw, f: (x: number) => number): Scatter {
  const x = vector(n, (i) => (10 * i) / n);
  return { x, y: x.map((own) => f(own) + 0.1 * random.normal()) };
}

type Curried<T> = (θ: number[]) => (x: number) => T;

/**
 * It cannot tell when it has converged, so it gets the fewest iterations that reach the usual eight digits. Without a
 * Jacobian it takes forward differences, which are the cheaper, at the step that suits them.
 */
function tuned(
  data: Scatter,
  f: Curried<number>,
  jacobianFunction: Curried<number[]> | undefined,
  minimum: Float64Array,
): Peer {
  const options = {
    initialValues: Object.values(DECAY_START),
    jacobianFunction,
    gradientDifference: 1e-8,
    damping: 1e-3,
    errorTolerance: 0,
  };
  const after = (maxIterations: number): number[] =>
    levenbergMarquardt(data, f, { ...options, maxIterations }).parameterValues;
  const errorOf = (θ: number[]): number =>
    Math.max(...θ.map((own, k) => Math.abs(own - minimum[k])));
  // It may stall just short of them, and is then timed only as far as it gains.
  const tolerance = Math.max(1e-8 * Math.max(...minimum.map(Math.abs)), 2 * errorOf(after(20)));
  let iterations = 1;
  while (errorOf(after(iterations)) > tolerance) iterations++;
  const name = `ml-levenberg-marquardt${jacobianFunction ? ", Jacobian" : ""}`;
  return { ...js(name, () => after(iterations)), digits: 7 };
}

const DECAY_START = { a: 3, k: 0.4, c: 0 };

/** @param derivatives Whether we have them, from a formula or the caller. Then so have the peers. */
function decay(
  name: string,
  sizes: string,
  derivatives: boolean,
  ours: (data: Scatter) => g.Fit,
): Case {
  return entry(name, sizes, (draw) => {
    const data = scatter(draw, (x) => 5 * Math.exp(-0.7 * x) + 1);
    const call = `f = lambda x, a, k, c: a * np.exp(-k * x) + c
      J = lambda x, a, k, c: np.array([e := np.exp(-k * x), -a * x * e, np.ones_like(x)])
      scipy.optimize.curve_fit(f, x, y, [${Object.values(DECAY_START)}]`;
    const f: Curried<number> =
      ([a, k, c]) =>
      (x) =>
        a * Math.exp(-k * x) + c;
    const jacobian: Curried<number[]> =
      ([a, k]) =>
      (x) => {
        const e = Math.exp(-k * x);
        return [e, -a * x * e, 1];
      };
    const work = (): Float64Array => ours(data).coefficients;
    return [
      work,
      ...(derivatives
        ? [scipy(", Jacobian", data, `${call}, jac=lambda *args: J(*args).T)[0]`)]
        : []),
      scipy("", data, `${call})[0]`),
      ...(draw.n <= 1e5 ? [tuned(data, f, derivatives ? jacobian : undefined, work())] : []),
    ];
  });
}

const model: g.RowModel = (row, { a, k, c }) => a * Math.exp(-k * row[0]) + c;
const jacobian: g.RowJacobian = (row, { a, k }) => {
  const e = Math.exp(-k * row[0]);
  return [e, -a * row[0] * e, 1];
};

const PEAKS = "y ~ a * exp(-((x - m) / w)^2) + b * exp(-((x - n) / v)^2) + c";
const PEAKS_START = { a: 3, m: 3.2, w: 0.6, b: 3, n: 6.2, v: 1.4, c: 0 };

function doseResponse(
  name: string,
  sizes: string,
  ours: (data: Scatter, offsets: number[]) => ArrayLike<number>,
): Case {
  const own = entry(name, sizes, ({ n, m, random }) => {
    const doses = vector(m, (i) => 10 ** ((4 * i) / (m - 1) - 2));
    const [x, y] = [vector(n * m, (i) => doses[i % m]), new Float64Array(n * m)];
    for (let at = 0; at < y.length; at += m) {
      const [top, ec50, hill] = [
        random.uniform(80, 120),
        10 ** random.uniform(-0.7, 0.7),
        random.uniform(0.8, 2),
      ];
      y.set(
        doses.map((dose) => 5 + (top - 5) / (1 + (ec50 / dose) ** hill) + 3 * random.normal()),
        at,
      );
    }
    const offsets = range(n + 1).map((k) => k * m);
    const code = `f = lambda x, b, t, e, h: b + (t - b) / (1 + (e / x) ** h)
      curve_fits(f, x, y, [0, 100, 1, 1])`;
    return [
      () => ours({ x, y }, offsets),
      scipy("", { x: doses, y: { data: y, rows: n, cols: m } }, code),
    ];
  });
  return { ...own, unit: "curves" };
}

export const CURVES: Case[] = [
  decay("fitNonlinear, decay", "50 1e4 1e6x1>6", true, (data) =>
    g.fitNonlinear("y ~ a * exp(-k * x) + c", data, { start: DECAY_START }),
  ),
  decay("fitNonlinear, callback", "50 1e6", false, ({ x, y }) =>
    g.fitNonlinear(x, y, { model, start: DECAY_START }),
  ),
  decay("fitNonlinear, callback and Jacobian", "50 1e6", true, ({ x, y }) =>
    g.fitNonlinear(x, y, { model, jacobian, start: DECAY_START }),
  ),
  entry("fitNonlinear, two peaks", "500 2e5x1>6", (draw) => {
    const peak = (x: number, m: number, w: number): number => Math.exp(-(((x - m) / w) ** 2));
    const data = scatter(draw, (x) => 4 * peak(x, 3, 0.8) + 2.5 * peak(x, 6.5, 1.1) + 0.5);
    const code = `f = lambda x, a, m, w, b, n, v, c: a * np.exp(-((x - m) / w) ** 2) + b * np.exp(-((x - n) / v) ** 2) + c
      scipy.optimize.curve_fit(f, x, y, [${Object.values(PEAKS_START)}])[0]`;
    return [
      () => g.fitNonlinear(PEAKS, data, { start: PEAKS_START }).coefficients,
      scipy("", data, code),
    ];
  }),
  doseResponse("fitMany, dose–response", "2000x40>10", (data, offsets) => {
    const start = { b: 0, t: 100, e: 1, h: 1 };
    return g.fitMany("y ~ b + (t - b) / (1 + (e / x)^h)", data, { start, offsets }).coefficients;
  }),
  // Its parameters are in the order of SciPy's, and a rising curve has the same form. Only SciPy is given a start.
  doseResponse(
    "fitMany, logistic()",
    "2000x40",
    ({ x, y }, offsets) =>
      g.fitMany(x, y, { model: g.logistic({ log: true }), offsets }).coefficients,
  ),
];
