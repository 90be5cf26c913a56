import { vectorFromArray, TimestampMillisecond } from "apache-arrow";
import fc from "fast-check";
import { Accumulator, affine, categorical, concat, custom, on, polynomial } from "gramfit";
import { expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { expectSameFit } from "../support/streams.js";

/** Each makes row j, and can put a given value where a number of x belongs. */
const FORMS = {
  "a number": { options: { basis: polynomial(3) }, row: (t) => t },
  "an array": { options: {}, row: (t, random) => [random.normal(), t, 1e6 + random.normal()] },
  "a record with levels, and a field that is not read": {
    options: { basis: concat(on("t", affine()), on("kind", categorical())) },
    // New levels keep arriving, and each sorts before the others.
    row: (t, random, j) => ({
      note: "?",
      kind: "edcba"[random.integer(0, Math.min(4, j >> 7))],
      t,
    }),
  },
};

test.each(Object.keys(FORMS))("rows added singly among other calls give the fit: %s", (name) => {
  const { row } = FORMS[name];
  const options = { ...FORMS[name].options, missing: "omit" };
  const property = fc.property(fc.nat(), fc.constantFrom(20, 2000), (seed, rarity) => {
    const random = new Random(seed);
    const data = { x: [], y: [], weights: [] };
    const addTo = (accumulator, rows) => {
      const batch = range(rows).map(() => row(random.normal(), random, data.y.length));
      const y = batch.map(() => (random.integer(0, 50) ? random.normal() : NaN));
      const weights = random.integer(0, 2) ? undefined : batch.map(() => random.integer(0, 9) / 4);
      data.x.push(...structuredClone(batch));
      data.y.push(...y);
      data.weights.push(...(weights ?? batch.map(() => 1)));
      accumulator.add(batch, y, { weights });
      for (const own of batch) if (Object(own) === own) for (const key in own) own[key] = NaN;
      for (const reused of [batch, y, weights]) reused?.fill(NaN);
      return accumulator;
    };
    const singly = (accumulator, rows) => range(rows).reduce((own) => addTo(own, 1), accumulator);

    let total = singly(new Accumulator(options), 60);
    const good = () => row(1, random, 0);
    const calls = [
      () => addTo(total, random.integer(0, 40)),
      () => total.merge(singly(new Accumulator(options), 5)),
      () => (total = singly(new Accumulator(options), 5).merge(total)),
      () => (total = Accumulator.deserialize(total.serialize())),
      () => expectSameFit(total.solve(), data, options, 1e-8),
      () => {
        const before = total.serialize();
        const x = [good(), good()];
        expect(() => total.add([good(), row(Infinity, random, 0)], [1, 2])).toThrow(/got Infinity/);
        expect(() => total.add(x, [1, "2"])).toThrow("y[1] must be a number");
        expect(() => total.add(x, [1, 2], { weights: [1, -1] })).toThrow("weights[1] must be");
        expect(total.serialize()).toEqual(before);
      },
    ];
    while (data.y.length < 700) {
      addTo(total, 1);
      calls[random.integer(0, 4 * rarity)]?.();
    }
    expectSameFit(total.solve(), data, options, 1e-8);
  });
  fc.assert(property, { seed: 1, numRuns: 12 });
});

test("an accumulator that is merged with itself counts each row twice", () => {
  const accumulator = new Accumulator().add([1], [2]).add([2], [3]).add([3], [7]);
  expect(accumulator.merge(accumulator).solve().observations).toBe(6);
});

test("stored bytes hold none of the rows", () => {
  const accumulator = new Accumulator().add([-5, 5], [-9, 9]).add([Math.PI], [Math.E]);
  const bytes = Buffer.from(accumulator.serialize());
  for (const value of [Math.PI, Math.E]) {
    expect(bytes.includes(String(value))).toBe(false);
    expect(bytes.includes(Buffer.from(Float64Array.of(value).buffer))).toBe(false);
  }
  expect(Accumulator.deserialize(bytes).solve().observations).toBe(3);
});

test("a level that is not listed is refused at its own add", () => {
  const accumulator = new Accumulator({ basis: categorical({ levels: ["a", 1] }) });
  accumulator.add(["a"], [1]).add([1], [3]);
  expect(() => accumulator.add(["1"], [9])).toThrow("one of the levels");
  expectDigits(accumulator.solve().coefficients, [1, 2], 14);
});

test("a callback that fails on a row does so at that row's add", () => {
  const accumulator = new Accumulator({ basis: custom([() => 1, (x) => 1 / x]) });
  accumulator.add([1], [3]).add([2], [2]);
  expect(() => accumulator.add([0], [1])).toThrow("the basis must give finite numbers");
  expectDigits(accumulator.solve().coefficients, [1, 2], 14);
});

test("a single row can show that a column holds dates", () => {
  const arrow = vectorFromArray([3000], new TimestampMillisecond());
  for (const t of [[new Date(3000)], arrow]) {
    const accumulator = new Accumulator().add({ t: [1000, 2000] }, [1, 3]).add({ t }, [4]);
    expect(accumulator.solve().toJSON().dates).toEqual(["t"]);
  }
});

test("solving between adds changes no later digit", () => {
  const [watched, left] = [new Accumulator(), new Accumulator()];
  for (const i of range(100)) {
    for (const accumulator of [watched, left]) accumulator.add([Math.sin(i)], [Math.cos(i * i)]);
    if (i % 7 === 6) watched.solve();
  }
  expect(watched.solve().coefficients).toEqual(left.solve().coefficients);
});

test("single rows may have weights whose sum overflows", () => {
  const x = range(12).map((i) => 0.4 * i);
  const accumulator = new Accumulator({ method: "cholesky" }).add(x, x.map(Math.sin));
  for (let k = 0; k < 2; k++) accumulator.add([2], [2], { weights: [1e308] });
  expectDigits(accumulator.add([1.1], [0.3]).solve().predict([2]), [2], 14);
});
