import {
  blockDesign,
  custom,
  fit,
  linear,
  lstsq,
  NumericalError,
  perOutput,
  polynomial,
  vector,
} from "gramfit";
import { afterEach, expect, test } from "vitest";

const x = [1, 2, 3];
const y = [2, 3, 7];
const Y = [
  [1, 2],
  [3, 5],
  [4, 4],
];
const identity = [
  [1, 0],
  [0, 1],
];
const withBlock = (block) => () => fit(x, Y, { weightBlocks: [identity, block, identity] });
const zeros = (rows, cols) => ({ data: new Uint8Array(rows * cols), rows, cols });

afterEach(() => {
  expect([...fit(x, y).coefficients]).toEqual([-1, 2.5]);
});

// prettier-ignore
const REFUSALS = [
  [() => fit([1, Infinity, 3], y), RangeError, "x[1] must be a finite number, got Infinity"],
  [() => fit([1, NaN, 3], [2, -Infinity, 7], { missing: "omit" }), RangeError, "y[1] must be a finite number, got -Infinity"],
  [() => fit([1, "2", 3], y), TypeError, 'x[1] must be a number, got "2"'],
  [() => fit([[1], [true], [3]], y), TypeError, "x[1][0] must be a number, got true"],
  [() => fit({ data: [1, 2, 3, "", 5, 6], rows: 3, cols: 2 }, y), TypeError, 'x[1][1] must be a number, got ""'],
  [() => fit([1, [2], 3], y), TypeError, "x[1] must be a number, got an array of length 1"],
  [() => fit([[1, 2], [3], [4, 5]], y), RangeError, "x[1] must be an array of 2 numbers, got an array of length 1"],
  [() => fit([[1, 2], [3, 4, 5], [4, 5]], y), RangeError, "x[1] must be an array of 2 numbers, got an array of length 3"],
  [() => fit([[1, 2], "34", [4, 5]], y), TypeError, 'x[1] must be an array of 2 numbers, got "34"'],
  [() => fit(x, [1, 2]), RangeError, "y must have 3 rows like x, got 2"],
  [() => lstsq(Y, [1, 2]), RangeError, "y must have 3 rows like F, got 2"],
  [() => fit({ a: x, b: [1] }, y), RangeError, "x.b must have 3 rows like x.a, got 1"],
  [() => fit({ a: 5 }, y), TypeError, "x.a must be an array or a typed array, got 5"],
  [() => fit({}, y), RangeError, "x must have at least one column"],
  [() => fit([], []), RangeError, "x must have at least 1 row, got none"],
  [() => fit(x, [[], [], []]), RangeError, "y must have at least 1 column"],
  [() => lstsq([[], [], []], y), RangeError, "the model has no terms"],
  [() => fit(123, y), TypeError, 'or an object of named columns, got 123'],
  [() => fit(x), TypeError, "y must be an array"],
  [() => fit({ data: x, rows: 3, cols: 2 }, y), RangeError, "x.data must have 3 × 2 = 6 entries, got 3"],
  [() => fit({ data: x, rows: 3, cols: 1, order: "F" }, y), RangeError, 'x.order must be one of "row-major", "column-major", got "F"'],
  [() => fit(Y, y).predict([1, 2]), RangeError, "x must have 2 columns, got 1"],
  [() => fit(x, y, { weights: [1, -0.5, 1] }), RangeError, "weights[1] must be finite and non-negative, got -0.5"],
  [() => fit(x, y, { weights: [1, 1, Infinity] }), RangeError, "weights[2] must be finite and non-negative"],
  [() => fit(x, y, { weights: [1, 1] }), RangeError, "weights must have 3 rows like x, got 2"],
  [() => fit(x, y, { weights: [0, 0, 0] }), RangeError, "every row has weight zero"],
  [() => fit(x, [NaN, NaN, NaN], { missing: "omit" }), RangeError, "every row has a missing value"],
  [() => fit(x, Y, { metric: [[1, 2], [2, 1]] }), RangeError, "metric must be positive definite, but its Cholesky factorisation stops at column 1"],
  [() => fit(x, Y, { metric: [[0.01, 0.03], [0.03, 0.09]] }), RangeError, "metric must be positive definite"],
  [() => fit(x, Y, { metric: [[2, 1], [0, 2]] }), RangeError, "metric must be symmetric, got metric[0][1] = 1 and metric[1][0] = 0"],
  [() => fit(x, Y, { metric: [[1, NaN], [0, 1]] }), RangeError, "metric[0][1] must be a finite number"],
  [() => fit(x, Y, { metric: [[1]] }), RangeError, "metric must be 2×2 to match y, got 1×1"],
  [() => fit(x, Y, { metric: identity, weightBlocks: x.map(() => identity) }), TypeError, "either metric or weightBlocks"],
  [withBlock([[1, 2], [2, 1]]), RangeError, "weightBlocks[1] must be symmetric and positive semidefinite, got [[1,2],[2,1]]"],
  [withBlock([[1, 0.5], [0, 1]]), RangeError, "weightBlocks[1] must be symmetric"],
  [withBlock([[1e10, 0], [0, -1e-10]]), RangeError, "weightBlocks[1] must be symmetric and positive semidefinite"],
  [withBlock([[0, 1], [1, 0]]), RangeError, "weightBlocks[1] must be symmetric and positive semidefinite"],
  [withBlock([[1, 0], [NaN, 1]]), RangeError, "weightBlocks[1][1][0] must be a finite number"],
  [withBlock([[1, 0], [1]]), RangeError, "weightBlocks[1][1] must be an array of 2 numbers"],
  [() => fit([1], [[1, 2, 3]], { weightBlocks: [[[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]] }), RangeError, "weightBlocks[0] must be"],
  [() => fit(x, Y, { weightBlocks: [1, 0, 0, 1] }), RangeError, "must hold 3 blocks of 2×2, which is 12 numbers, got 4"],
  [() => fit(x, y, { weight: x }), TypeError, 'unknown option "weight" in options; expected "basis"'],
  [() => fit(x, y, polynomial(2)), TypeError, "write { basis: … }"],
  [() => fit(x, y, 2), TypeError, "options must be an object, got 2"],
  [() => fit(x, y, { method: "svd" }), RangeError, 'method must be one of "auto", "qr", "cholesky", got "svd"'],
  [() => fit(x, y, { rankTolerance: NaN }), RangeError, "rankTolerance must be at least 0 and below 1, got NaN"],
  [() => fit(x, y, { basis: polynomial }), TypeError, "basis must be a basis such as affine() or polynomial(2), got a function"],
  [() => polynomial(1.5), RangeError, "degree must be an integer of at least 0, got 1.5"],
  [() => custom([Math.sin, 1]), TypeError, "term 1 must be a function, got 1"],
  [() => fit(x, y, { basis: custom([([v]) => Math.log(v - 2)]) }), RangeError, 'term "f1" is NaN for x[0]'],
  [() => fit(x, y, { basis: custom([() => undefined]) }), TypeError, "term 0 must return a number, got undefined"],
  [() => fit(x, y, { basis: perOutput([linear(), linear()]) }), RangeError, "y must have 2 columns to match the basis, got 1"],
  [() => fit(x, Y, { basis: blockDesign({ outputs: 2 }) }), RangeError, "a multiple of 2 columns, got 1"],
  [() => fit(x, Y, { basis: vector({ outputs: 2, size: 1, evaluate: ([v], out) => (out[1] = 1 / (v - 3)) }) }), RangeError, 'term "f1" of output 1 is Infinity for x[2]'],
  [() => fit(x.map((v) => v * 1e-200), y.map((v) => v * 1e200)), NumericalError, 'the coefficient of column 1 ("x") is too large'],
  [() => polynomial(1e9), RangeError, "the limit is 4,096 terms"],
  [() => polynomial(501), RangeError, "limited to 500"],
  [() => fit(zeros(2, 4096), [1, 2]), RangeError, "the model has 4,097 terms; the limit is 4,096 terms"],
  [() => fit(zeros(1, 99), zeros(1, 50), { weightBlocks: new Uint8Array(2500) }), RangeError, "5,000 terms (100 for each of 50 coupled outputs)"],
  [() => fit(zeros(1, 2000), zeros(1, 100_000)), RangeError, "the limit is 33,554,432 numbers (256 MiB)"],
];

test.each(REFUSALS.map(([call, type, message]) => [message, call, type]))(
  "bad input is refused: %s",
  (message, call, type) => {
    expect(call).toThrow(message);
    expect(call).toThrow(type);
  },
);

test("a misspelt matrix field, or a callback that returns its values, is refused", () => {
  expect(() => fit({ data: x, rows: x.length, cols: 1, ordr: "column-major" }, y)).toThrow(
    'unknown option "ordr" in x',
  );
  const returning = [
    vector({ outputs: 1, size: 1, evaluate: ([value]) => [value] }),
    custom({ size: 1, evaluate: (columns) => columns }),
  ];
  for (const basis of returning)
    expect(() => fit(x, y, { basis })).toThrow("must write its values into `out`");
});
