import { describe, expect, test } from "vitest";
import { Panel } from "../../bindings/core/panel.ts";
import { scoped } from "../../bindings/core/workspace.ts";
import { makeFactor } from "../../bindings/linalg/make-factor.ts";
import { truncated } from "../../bindings/linalg/qr-factor.ts";
import { transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";

const UNKNOWNS = 5;

function factorOf(method, rows, members, unknowns = UNKNOWNS) {
  const empty = makeFactor(method, { unknowns, responses: 2, members });
  return scoped(() => {
    const columns = Float64Array.from(transpose(rows).flat());
    return empty.updated(rows.length, Panel.from(columns, empty.width, rows.length));
  });
}

function expectSame(actual, expected) {
  expect(actual.shape).toEqual(expected.shape);
  expected.eachEntry((_, i, j) => expect(actual.entry(i, j)).toBeCloseTo(expected.entry(i, j), 10));
}

describe.each([
  ["qr", 1],
  ["qr", 2],
  ["cholesky", 1],
  ["cholesky", 2],
])("a %s factor that keeps products among %i responses", (method, members) => {
  const rows = new Random(1).matrix(20, UNKNOWNS + 2);

  test("is transformed as its rows would be", () => {
    const operations = [
      { target: 3, source: 0, factor: 0.5 },
      { target: 0, source: 4, factor: -2 },
      { target: 1, source: 4, factor: 1.5 },
      { target: 4, source: 1, factor: 0.25 },
      { target: 1, source: 2, factor: 1 },
      { target: 2, source: 2, factor: -3 },
      { target: 6, source: 6, factor: 2 },
      { target: 5, source: 3, factor: -1 },
    ];
    const changed = rows.map((row) => [...row]);
    for (const { target, source, factor } of operations) {
      for (const row of changed)
        row[target] = (target === source ? 0 : row[target]) + factor * row[source];
    }
    expectSame(
      factorOf(method, rows, members).transform(operations),
      factorOf(method, changed, members),
    );
  });

  test("is truncated to the factor of the leading columns", () => {
    const leading = rows.map((row) => [...row.slice(0, 2), ...row.slice(UNKNOWNS)]);
    expectSame(
      truncated(factorOf(method, rows, members).triangular(), 2),
      factorOf(method, leading, members, 2).triangular(),
    );
  });
});

test("the factor that a rank decision leaves solves without the dependent column", () => {
  const rows = new Random(2)
    .matrix(20, 4)
    .map(([a, b, c, d]) => [a, b, a + b, c, d, a + 2 * b - d, 3 * c]);
  const rule = { preconditioner: null, tolerance: 1e-14, maxRank: Infinity };
  const { aliased, factor } = factorOf("qr", rows, 1).rank(rule);
  expect(aliased).toEqual([2]);
  const x = factor.solve();
  [1, 2, 0, 0, -1, 0, 0, 0, 3, 0].forEach((value, i) => expect(x[i]).toBeCloseTo(value, 12));
});
