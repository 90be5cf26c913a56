import {
  Accumulator,
  affine,
  categorical,
  concat,
  custom,
  fit,
  linear,
  on,
  perOutput,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range, transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";

describe("columns", () => {
  const x = {
    note: ["a", {}, null, "d", "e"],
    size: [1, 2, 3, 4, 6],
    kind: ["p", "q", "p", "q", "p"],
  };
  const y = [1, 4, 3, 6, 6];
  const basis = concat(on("size", affine()), on("kind", categorical({ levels: ["p", "q"] })));

  test("that no basis picks are never read, and need not come again", () => {
    const result = fit(x, y, { basis });
    expect([...result.coefficients]).toEqual([0, 1, 2]);
    expect([...result.predict({ kind: ["q"], size: [10] })]).toEqual([12]);
    expect([...result.predict([[undefined, 10, "q"]])]).toEqual([12]);
    const other = new Accumulator({ basis }).add({ kind: x.kind, size: x.size }, y);
    expect(new Accumulator({ basis }).add(x, y).merge(other).solve().observations).toBe(10);
  });

  test("with an unknown level are refused, unless the row has no weight", () => {
    const odd = { ...x, kind: x.kind.with(3, "z") };
    const message = 'x.kind[3] must be one of the levels "p", "q", got "z"';
    expect(() => fit(odd, y, { basis, missing: "omit" })).toThrow(message);
    expect(() => fit(x, y, { basis }).predict(odd)).toThrow(message);
    expect(fit(odd, y, { basis, weights: [1, 1, 1, 0, 1] }).observations).toBe(4);
    expect(fit({ ...x, kind: x.kind.with(3, null) }, y, { basis, missing: "omit" }).omitted).toBe(
      1,
    );
  });

  test("reach callbacks in the order picked, and a constant among them still counts", () => {
    const own = on([2, 0], custom([() => 2, ([c, a]) => c - a]));
    const rows = new Random(1).matrix(9, 3);
    const [a, b, c] = transpose(rows);
    const expected = fit(transpose([c.map((value, j) => value - a[j]), b]), range(9));
    const result = fit(rows, range(9), { basis: concat(own, on(1, linear())) });
    expectDigits(
      result.coefficients,
      expected.coefficients.with(0, expected.coefficients[0] / 2),
      14,
    );
    expectDigits(result.rSquared, expected.rSquared, 14);
  });

  test("can differ for each output", () => {
    const result = fit(x, { u: y, v: y }, { basis: perOutput([basis, on("size", linear())]) });
    expect(result.terms).toEqual(["u:(Intercept)", "u:size", "u:kind=q", "v:size"]);
    expectDigits(result.coefficients, [0, 1, 2, 78 / 66], 15);
  });

  test("in shared memory are picked by the workers", async () => {
    const shared = new Float64Array(new SharedArrayBuffer(8 * 30));
    shared.set(range(30).map((k) => (k % 3 ? Math.sin(k) : k % 2)));
    const options = { basis: concat(on(0, categorical({ levels: [0, 1] })), on(2, linear())) };
    const matrix = { data: shared, rows: 10, cols: 3 };
    expect({ ...(await fitParallel(matrix, range(10), options)) }).toEqual({
      ...fit(matrix, range(10), options),
    });
  });
});
