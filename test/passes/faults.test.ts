import { custom, fit, lstsq } from "gramfit";
import { afterEach, describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";

const x = [1, 2, 3];
const y = [2, 3, 7];
const zeros = (rows, cols) => ({ data: new Uint8Array(rows * cols), rows, cols });

afterEach(() => {
  expect([...fit(x, y).coefficients]).toEqual([-1, 2.5]);
});

test("the first bad value is the one reported, however large the data", () => {
  const values = Float64Array.from(range(50_000));
  expect(() => fit(values, values.slice().fill(NaN, 777))).toThrow("y[777] ");
  expect(() => fit(values, values.with(49_999, Infinity))).toThrow("y[49999] ");
});

test.each(["auto", "qr", "cholesky"])(
  "%s finds a bad value in any column of rows that no sample reads",
  (method) => {
    const n = 10_000;
    const table = range(4).map((k) =>
      Float64Array.from(range(n), (j) => (k === 1 ? 1 : Math.sin(j * (k + 1)))),
    );
    for (const bad of [NaN, -Infinity]) {
      ["F.a", "F.b", "F.c", "y"].forEach((name, k) => {
        const [a, b, c, response] = table.with(k, table[k].with(77, bad));
        expect(() => lstsq({ a, b, c }, response, { method })).toThrow(`${name}[77] must be`);
        if (k !== 1) expect(() => fit({ a, c }, response, { method })).toThrow("[77] must be");
      });
    }
  },
);

describe("a basis callback", () => {
  const t = range(20_000);
  const line = t.map((value) => 3 + 2 * value);

  test("that throws gets its own error back", () => {
    const failure = new Error("mine");
    let calls = 0;
    const once = custom([
      () => 1,
      ([v]) => {
        if (++calls === 500) throw failure;
        return v;
      },
    ]);
    expect(() => fit(t, line, { basis: once })).toThrow(failure);
  });

  test("may call fit, even one that grows the workspace or fails", () => {
    let calls = 0;
    const nested = ([value]) => {
      if (calls++ % 15_000 === 100) {
        fit(zeros(1, 1200), [1]);
        expect(() => fit(x, [1, NaN, 3])).toThrow("y[1]");
        return (value * fit(x, y).coefficients[1]) / 2.5;
      }
      return value;
    };
    expectDigits(fit(t, line, { basis: custom([() => 1, nested]) }).coefficients, [3, 2], 15);
  });

  test("that gives different values on each pass is refused", () => {
    let calls = 0;
    const fickle = custom([() => 1, ([v]) => v + Math.sin(calls++)]);
    expect(() => fit(x, y, { basis: fickle })).toThrow(/must give the same values each time/);
  });
});
