import { readFileSync } from "node:fs";
import {
  exponential,
  fitNonlinear,
  gaussian,
  logistic,
  michaelisMenten,
  type Model,
  NumericalError,
  power,
  sinusoid,
} from "gramfit";
import { describe, expect, test } from "vitest";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

type Values = Record<string, number>;

function estimates(model: Model, x: number[], y: number[], start?: Values): Values {
  const { coefficients } = fitNonlinear(x, y, { model, start });
  return Object.fromEntries(model.parameters.map((name, k) => [name, coefficients[k]]));
}

function expectValues(found: Values, wanted: Values): void {
  for (const [name, value] of Object.entries(wanted))
    expect(Math.abs(found[name] - value), name).toBeLessThanOrEqual(1e-9 * Math.abs(value));
}

const logUniform = (random: Random, low: number, high: number): number =>
  low * (high / low) ** random.uniform();
const sign = (random: Random): number => (random.uniform() < 0.5 ? -1 : 1);

interface Family {
  readonly model: Model;
  readonly curve: (x: number, p: Values) => number;
  /** For x from `least` over `span` at so many distinct values, and y of about `size`. */
  readonly draw: (
    r: Random,
    at: { least: number; span: number; size: number; distinct: number },
  ) => Values;
}

const growth: Family["curve"] = (x, { a, k, c = 0, x0 }) => a * Math.exp(k * (x - x0)) + c;
const drawGrowth: Family["draw"] = (r, { least, span, size }) => ({
  a: sign(r) * size,
  k: (sign(r) * logUniform(r, 0.5, 15)) / span,
  x0: least,
});
const peak: Family["curve"] = (x, { height, centre, width, baseline = 0 }) =>
  height * Math.exp(-(((x - centre) / width) ** 2) / 2) + baseline;
const drawPeak: Family["draw"] = (r, { least, span, size }) => ({
  height: sign(r) * size,
  centre: least + span * r.uniform(),
  width: span * logUniform(r, 0.03, 0.4),
});
const wave: Family["curve"] = (x, { amplitude, period, phase, offset, x0 }) =>
  amplitude * Math.sin((2 * Math.PI * (x - x0)) / period + phase) + offset;

const FAMILIES: Record<string, Family> = {
  exponential: {
    model: exponential(),
    curve: growth,
    draw: (r, at) => ({ ...drawGrowth(r, at), c: 3 * at.size * r.normal() }),
  },
  "exponential without a baseline": {
    model: exponential({ baseline: false }),
    curve: growth,
    draw: drawGrowth,
  },
  power: {
    model: power(),
    curve: (x, { a, b, x0 }) => a * (x / x0) ** b,
    draw: (r, { least, span, size }) => ({
      a: sign(r) * size,
      b: (least > 0 ? sign(r) : 1) * logUniform(r, 0.2, 4) * Math.max(1, least / span),
      x0: least + span,
    }),
  },
  logistic: {
    model: logistic(),
    curve: (x, { bottom, top, midpoint, scale }) =>
      bottom + (top - bottom) / (1 + Math.exp((midpoint - x) / scale)),
    draw: (r, { least, span, size }) => ({
      bottom: size,
      top: 2 * size,
      midpoint: least + span * r.uniform(0.05, 0.95),
      scale: sign(r) * span * logUniform(r, 0.02, 0.3),
    }),
  },
  Hill: {
    model: logistic({ log: true }),
    curve: (x, { bottom, top, ec50, hill }) => bottom + (top - bottom) / (1 + (ec50 / x) ** hill),
    draw: (r, { least, span, size }) => ({
      bottom: -size,
      top: size,
      ec50: least + span * logUniform(r, 0.03, 0.7),
      hill: sign(r) * logUniform(r, 0.6, 4) * Math.max(1, (3 * least) / span),
    }),
  },
  "Michaelis–Menten": {
    model: michaelisMenten(),
    curve: (x, { vmax, km }) => (vmax * x) / (km + x),
    draw: (r, { least, span, size }) => ({
      vmax: sign(r) * size,
      km: (least + span) * logUniform(r, 0.02, 3),
    }),
  },
  gaussian: {
    model: gaussian(),
    curve: peak,
    draw: (r, at) => ({ ...drawPeak(r, at), baseline: 3 * at.size * r.normal() }),
  },
  "gaussian without a baseline": {
    model: gaussian({ baseline: false }),
    curve: peak,
    draw: drawPeak,
  },
  sinusoid: {
    model: sinusoid(),
    curve: wave,
    draw: (r, { least, span, size, distinct }) => ({
      amplitude: size,
      period: span / logUniform(r, 0.4, 0.47 * (distinct - 1)),
      phase: r.uniform(-3, 3),
      offset: 3 * size * r.normal(),
      x0: least,
    }),
  },
};

/** Any units, origin, spacing, noise and weights. */
function problem(
  { curve, draw }: Family,
  r: Random,
): { x: number[]; y: number[]; weights?: number[]; truth: Values } {
  const n = Math.round(logUniform(r, 6, 200));
  const [unit, size] = range(2).map(() => logUniform(r, 1e-100, 1e100));
  const [least, span] = [
    [0, 10],
    [1960, 60],
    [1.7e12, 3e10],
    [0, unit],
    [unit, 3 * unit],
  ][r.integer(0, 4)];
  const distinct = r.uniform() < 0.25 ? Math.max(6, Math.ceil(n / 3)) : n;
  const spacings = [(t: number) => t, () => r.uniform(), (t: number) => 100 ** (t - 1)];
  const spacing = spacings[r.integer(0, 2)];
  const x = range(n).map((i) => least + span * spacing((i % distinct) / (distinct - 1)));
  const truth = draw(r, { least, span, size, distinct });
  const exact = x.map((value) => curve(value, truth));
  const noise = [0, 0.01, 0.05, 0.15][r.integer(0, 3)] * (Math.max(...exact) - Math.min(...exact));
  const weights = r.uniform() < 0.3 ? x.map(() => logUniform(r, 0.3, 10)) : undefined;
  const y = exact.map((value, i) => value + (noise * r.normal()) / Math.sqrt(weights?.[i] ?? 1));
  return { x, y, weights, truth };
}

describe("a model's own start does as well as the truth", () => {
  const PROBLEMS = 50;
  test.each(Object.entries(FAMILIES))("%s", (_, family) => {
    const random = new Random(1);
    let [compared, worse] = [0, 0];
    for (let k = 0; k < PROBLEMS; k++) {
      const { x, y, weights, truth } = problem(family, random);
      const unexplained = (start?: Values): number => {
        try {
          return 1 - fitNonlinear(x, y, { model: family.model, weights, start }).rSquared;
        } catch (error) {
          if (error instanceof NumericalError) return Infinity;
          throw error;
        }
      };
      const reference = unexplained(truth);
      if (reference === Infinity) continue;
      compared++;
      if (!(unexplained() <= reference * (1 + 1e-6) + 1e-14)) worse++;
    }
    expect(compared).toBeGreaterThan(0.8 * PROBLEMS);
    expect(worse).toBeLessThanOrEqual(0.01 * PROBLEMS);
  });
});

describe("conventions", () => {
  const x = range(25).map((i) => i / 2);
  const recovered = (name: string, truth: Values, at = x, start?: Values): Values => {
    const { model, curve } = FAMILIES[name];
    return estimates(
      model,
      at,
      at.map((value) => curve(value, truth)),
      start,
    );
  };

  test.each<[string, Values]>([
    ["exponential", { a: 3, k: -0.4, c: 1, x0: 0 }],
    ["power", { a: 2, b: 0.5, x0: 1 }],
    ["logistic", { bottom: 1, top: 5, midpoint: 4, scale: -0.7 }],
    ["Hill", { bottom: 1, top: 5, ec50: 3, hill: -1.5 }],
    ["Michaelis–Menten", { vmax: 7, km: 2 }],
    ["gaussian", { height: -2, centre: 7, width: 1.2, baseline: 4 }],
    ["sinusoid", { amplitude: 2, period: 1.3, phase: -3, offset: 1, x0: 0 }],
  ])("%s recovers its parameters from x that includes zero", (name, truth) => {
    expectValues(recovered(name, truth), truth);
  });

  test.each<[string, Values, Values]>([
    ["logistic", { bottom: 1, top: 5, midpoint: 4, scale: 0.7 }, { scale: -1 }],
    ["gaussian", { height: 2, centre: 7, width: 1.2, baseline: 4 }, { width: -1 }],
    [
      "sinusoid",
      { amplitude: 2, period: 5, phase: 1, offset: 1, x0: 0 },
      { period: -5, phase: 12 },
    ],
  ])("%s ends in canonical form from a mirrored start", (name, truth, start) => {
    expectValues(recovered(name, truth, x, start), truth);
  });

  test.each<[string, Values]>([
    ["exponential", { a: 3, k: 0.3, c: 1 }],
    ["power", { a: 3, b: 200 }],
    ["sinusoid", { amplitude: 2, period: 5, phase: 1, offset: 1 }],
  ])("%s refers to the first year, or to the caller's x0", (name, rest) => {
    const years = x.map((value) => 2000 + value);
    expectValues(recovered(name, { ...rest, x0: 2000 }, years), { ...rest, x0: 2000 });
    expectValues(recovered(name, { ...rest, x0: 2007 }, years, { x0: 2007 }), {
      ...rest,
      x0: 2007,
    });
  });

  test("a given centre picks the lesser of two peaks", () => {
    const y = x.map(
      (value) =>
        peak(value, { height: 5, centre: 2, width: 0.5 }) +
        peak(value, { height: 2, centre: 9, width: 0.5 }),
    );
    const model = gaussian({ baseline: false });
    expect(estimates(model, x, y).centre).toBeCloseTo(2, 6);
    expect(estimates(model, x, y, { centre: 9.2 }).centre).toBeCloseTo(9, 6);
  });

  test("a sinusoid takes the slowest of its aliases", () => {
    // At two points for each unit of x, 2.25 cycles look like 0.25.
    const truth = { amplitude: 1, period: 1 / 2.25, phase: 1, offset: 2, x0: 0 };
    expectValues(recovered("sinusoid", truth), { ...truth, period: 4 });
  });

  test("a sinusoid finds a period too short for the mean spacing of its sample", () => {
    const truth = { amplitude: 1, period: 3.7, phase: 1, offset: 2, x0: 0 };
    expectValues(recovered("sinusoid", truth, range(20_000)), truth);
  });

  test("a model is made once", () => {
    expect(logistic()).toBe(logistic({ log: false }));
  });
});

describe("real data", () => {
  function columns(file: string): string[][] {
    const url = new URL(`../../node_modules/vega-datasets/data/${file}`, import.meta.url);
    const rows = readFileSync(url, "utf8")
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split(","));
    return rows[0].map((_, k) => rows.map((row) => row[k]));
  }
  const YEAR = 365.25 * 86_400_000;

  test("Seattle's temperature has a period of a year, in milliseconds", () => {
    const [dates, , highs] = columns("seattle-weather.csv");
    const { period } = estimates(sinusoid(), dates.map(Date.parse), highs.map(Number));
    expect(period / YEAR).toBeCloseTo(1, 1);
  });

  test("carbon dioxide grows alike by dates and by calendar years", () => {
    const [dates, levels] = columns("co2-concentration.csv");
    const [times, y] = [dates.map(Date.parse), levels.map(Number)];
    const byDate = estimates(exponential(), times, y);
    const byYear = estimates(
      exponential(),
      times.map((time) => 1970 + time / YEAR),
      y,
    );
    expectValues(byYear, { k: byDate.k * YEAR, c: byDate.c });
    expect(Math.floor(byYear.x0)).toBe(1958);
    expect(Math.abs(byYear.a + byYear.c - y[0])).toBeLessThan(3);
  });
});

describe("bad input", () => {
  const y = [1, 2, 4, 5, 7, 8];

  test.each(Object.entries(FAMILIES))("%s refuses a constant x", (_, { model }) => {
    expect(() =>
      fitNonlinear(
        y.map(() => 3),
        y,
        { model },
      ),
    ).toThrow(/x takes too few values/);
  });

  test.each([power(), logistic({ log: true }), michaelisMenten()])(
    "$expression refuses a negative x",
    (model) => {
      expect(() => fitNonlinear([-1, 1, 2, 3, 4, 5], y, { model })).toThrow(
        /needs x to be positive or zero, got -1/,
      );
    },
  );

  test("options are checked", () => {
    expect(() => gaussian({ baseline: 0 as never })).toThrow(
      "baseline must be true or false, got 0",
    );
    expect(() => logistic({ hill: true } as never)).toThrow(/unknown option "hill"/);
  });
});

test("a sinusoid starts from the best period within its bounds", () => {
  const x = Array.from({ length: 200 }, (_, i) => i);
  const y = x.map((v) => 3 * Math.sin(v / 10) + Math.sin((2 * Math.PI * v) / 12));
  const bounds = { lower: { period: 8 }, upper: { period: 20 } };
  expect(fitNonlinear(x, y, { model: sinusoid(), bounds }).coefficients[1]).toBeCloseTo(12, 0);
});
