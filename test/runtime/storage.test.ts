import { readFileSync } from "node:fs";
import { Accumulator, blockDesign, bspline, custom, Fit, fit, lstsq, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { PROBLEMS } from "../support/streams.js";

const [x, y] = [
  [1, 2, 3],
  [2, 3, 7],
];
const sample = (name) => readFileSync(new URL(`../stored/${name}`, import.meta.url));
const wavy = () => custom([() => 1, ([t]) => Math.sin(t)]);

describe("a model as JSON", () => {
  function expectRoundTrip(model, newX, options) {
    const restored = Fit.fromJSON(JSON.parse(JSON.stringify(model)), options);
    expect({ ...restored }).toStrictEqual({ ...model });
    expect(restored.predict(newX)).toEqual(model.predict(newX));
    expect(restored.covariance()).toEqual(model.covariance());
    expect(JSON.stringify(restored)).toBe(JSON.stringify(model));
  }

  test.each(Object.keys(PROBLEMS))("comes back exactly: %s", (name) => {
    const { data, options } = PROBLEMS[name](new Random(1), 200);
    const { x, y, ...weighting } = data;
    expectRoundTrip(fit(x, y, { ...options, ...weighting }), x);
  });

  test("keeps NaN, infinity, dropped terms and awkward names", () => {
    expectRoundTrip(fit([1, 2], [5, 5]), x);
    expectRoundTrip(fit(x, [1e200, -1e200, 1e200]), x);
    expectRoundTrip(fit({ NaN: x, ["__proto__"]: x }, y), { NaN: y, ["__proto__"]: y });
    expectRoundTrip(fit([1, 2, null, 4], [1, 3, 2, 5], { missing: "omit" }), [null, 1]);
    const F = [
      [1, 0, 1, 2],
      [0, 1, 1, 3],
    ];
    expectRoundTrip(lstsq(F, [3, 3]), F);
    expectRoundTrip(
      fit(
        F,
        [
          [1, 2],
          [3, 5],
        ],
        { basis: blockDesign({ outputs: 2 }) },
      ),
      F,
    );
  });

  test("needs its callbacks again, and the same ones", () => {
    const model = fit(x, y, { basis: wavy() });
    const text = JSON.stringify(model);
    expectRoundTrip(model, y, { basis: wavy() });
    expect(() => Fit.fromJSON(text)).toThrow("Supply it again as { basis }");
    expect(() => Fit.fromJSON(text, { basis: polynomial(1) })).toThrow("must be the stored one");
    expect(() => Fit.fromJSON(text, { basis: custom([() => 1, ([t]) => t]) })).toThrow(
      "different values",
    );
  });

  describe("tells callbacks that differ only within the data's range", () => {
    const step = (at) => custom([() => 1, ([t]) => Number(t > at)]);

    test.each([
      ["counts", range(31), 10, 20],
      ["a small difference", range(101), 10, 11],
      ["timestamps", range(50).map((j) => 1.7e12 + 864e5 * j), 1.701e12, 1.702e12],
      ["skewed values", range(25).map((j) => 2 ** j), 10, 20],
      ["negative values", range(25).map((j) => -(2 ** j)), -10, -20],
      [
        "a tail that no sample sees",
        range(50_000).map((j) => (j === 30_001 ? 900 : j % 7)),
        3,
        3.5,
      ],
    ])("for %s", (_, t, mine, other) => {
      const model = fit(t, t.map(Math.sin), { basis: step(mine) });
      const accumulator = new Accumulator({ basis: step(mine) }).add(t, t.map(Math.sin));
      expectRoundTrip(model, t, { basis: step(mine) });
      for (const open of [
        (basis) => Fit.fromJSON(JSON.stringify(model), { basis }),
        (basis) => Fit.fromJSON(accumulator.solve().toJSON(), { basis }),
        (basis) => Accumulator.deserialize(accumulator.serialize(), { basis }),
        (basis) => new Accumulator({ basis }).add(t, t).merge(accumulator),
      ]) {
        open(step(mine));
        expect(() => open(step(other))).toThrow("different values");
      }
    });

    test("without showing them a row of the data, or storing one", () => {
      const t = [3, 4, 5.25, 17, 23.125];
      const seen = [];
      const model = fit(t, [1, 5, 2, 6, 3], {
        basis: custom([([value]) => (seen.push(value), value ** 2)]),
      });
      seen.length = 0;
      const { ranges } = model.toJSON().model.probes;
      expect(seen.length).toBeGreaterThan(1000);
      expect([...seen, ...ranges.flat()].filter((value) => t.includes(value))).toEqual([]);
    });
  });

  test.each(["NaN", "Infinity", null])(
    "is refused with %s among the numbers that predict",
    (bad) => {
      const json = fit([1, 2, 3, 4], [2, 3, 7, 8], {
        basis: bspline({ knots: [2], degree: 1 }),
        ridge: 1,
      }).toJSON();
      for (const key of ["working", "coefficients", "covarianceFactor", "hatFactor"]) {
        expect(() => Fit.fromJSON({ ...json, [key]: json[key].with(1, bad) })).toThrow(
          `${key}[1] must be`,
        );
      }
      json.frame.equations[0].breaks[1] = bad;
      expect(() => Fit.fromJSON(json)).toThrow("breaks[1] must be");
    },
  );

  test("is refused if any field is missing, or the version unknown", () => {
    const json = fit(x, y).toJSON();
    for (const key of Object.keys(json).filter(
      (key) => !["terms", "moments", "dates", "domain"].includes(key) && json[key] !== null,
    )) {
      expect(() => Fit.fromJSON({ ...json, [key]: undefined }), key).toThrow(key);
    }
    expect(() => Fit.fromJSON({ ...json, coefficients: [1] })).toThrow(
      "coefficients must be an array of length 2",
    );
    expect(() => Fit.fromJSON({ ...json, version: 99 })).toThrow("format version 99");
    expect(() => Fit.fromJSON(null)).toThrow("expected a model from Fit.toJSON()");
  });
});

describe("an accumulator as bytes", () => {
  const bytes = new Accumulator().add(x, y).serialize();

  test("keeps its options, with or without rows", () => {
    const empty = new Accumulator({
      basis: polynomial(2),
      missing: "omit",
      rankDeficient: "error",
    });
    const restored = Accumulator.deserialize(empty.serialize()).add([1, 2, null], y);
    expect(() => restored.solve()).toThrow('"x^2"');
    expect(
      Accumulator.deserialize(restored.serialize(), { rankDeficient: "drop" }).solve(),
    ).toMatchObject({ omitted: 1, aliased: [2] });
  });

  test("is read from any view of them, and written again unchanged", () => {
    const inside = Buffer.concat([Buffer.of(7), bytes, Buffer.of(7)]).subarray(1, -1);
    for (const form of [inside, bytes.slice().buffer]) {
      expect(Accumulator.deserialize(form).serialize()).toEqual(bytes);
    }
  });

  test("needs its callbacks again", () => {
    const stored = new Accumulator({ basis: wavy() }).add(x, y).serialize();
    expect(() => Accumulator.deserialize(stored)).toThrow("Supply it again");
    expectDigits(
      Accumulator.deserialize(stored, { basis: wavy() }).solve().coefficients,
      fit(x, y, { basis: wavy() }).coefficients,
      13,
    );
  });

  test("is refused when cut short anywhere, or with any bit changed", () => {
    const refusal = /truncated|damaged|version|not a stored/;
    for (const at of range(bytes.length)) {
      expect(() => Accumulator.deserialize(bytes.subarray(0, at))).toThrow(refusal);
      expect(() => Accumulator.deserialize(bytes.with(at, bytes[at] ^ (1 << (at % 8))))).toThrow(
        refusal,
      );
    }
    expect(() => Accumulator.deserialize(bytes.with(4, 99))).toThrow("format version 99");
    expect(() => Accumulator.deserialize("GRMF")).toThrow("must be a Uint8Array");
  });

  test("refuses options that contradict the state", () => {
    for (const options of [{ basis: polynomial(1) }, { method: "cholesky" }, { metric: [[2]] }]) {
      expect(() => Accumulator.deserialize(bytes, options)).toThrow("must be the stored one");
    }
  });
});

// These files are never written again. Every release must read them.
describe("stored samples", () => {
  const t = range(6).map((j) => 1000 + j);
  const outputs = { u: [1, 4, 2, 8, 5, 7], v: [3, 1, 4, 1, 5, 9] };
  const weights = [1, 2, 3, 1, 2, 3];
  const expected = fit({ t }, outputs, { basis: polynomial(2), weights });

  test.each([
    ["fit-1.json", (bytes) => Fit.fromJSON(bytes.toString())],
    ["accumulator-1.bin", (bytes) => Accumulator.deserialize(bytes).solve()],
  ])("%s opens with its terms and values", (name, open) => {
    const model = open(sample(name));
    expect(model.terms).toEqual(["(Intercept)", "t", "t^2"]);
    for (const field of ["coefficients", "standardErrors", "rSquared", "observations"]) {
      expectDigits(model[field], expected[field], 12);
    }
    expectDigits(model.predict({ t: [1010] }), expected.predict({ t: [1010] }), 12);
    expectDigits(model.covariance(), expected.covariance(), 12);
  });
});
