// Non-negative least squares. Ours include standard errors, and the peers' have none.

import * as g from "gramfit";
import { fcnnls } from "ml-fcnnls";
import { Matrix as MlMatrix } from "ml-matrix";
import { type Case, entry, js, type Matrix, python } from "./contest.js";
import { plane } from "./data.js";

const options = { bounds: { lower: 0 } };

/** The channels of a spectrum. */
const BANDS = 32;

function matrix(rows: number, cols: number, value: (i: number, j: number) => number): Matrix {
  const data = new Float64Array(rows * cols).map((_, at) =>
    value(Math.floor(at / cols), at % cols),
  );
  return { data, rows, cols };
}

export const CONSTRAINED: Case[] = [
  entry("non-negative", "1e5x100>8", (draw) => {
    const { X } = plane(draw);
    const { n, m, random } = draw;
    // About half the bounds are active.
    const truth = Float64Array.from({ length: m }, () => random.normal());
    const y = Float64Array.from({ length: n }, (_, i) =>
      truth.reduce((sum, own, j) => sum + own * X.data[i * m + j], random.normal()),
    );
    return [
      () => g.lstsq(X, y, options).coefficients,
      python("SciPy nnls", { X, y }, "scipy.optimize.nnls(X, y)[0]"),
    ];
  }),
  {
    ...entry("non-negative unmixing", "1e5x5>2", ({ n, m, random }) => {
      const spectra = matrix(BANDS, m, (i, j) =>
        Math.exp(-((((i + 0.5) * m) / BANDS - j - 0.5) ** 2)),
      );
      const shares = matrix(m, n, () => Math.max(random.normal(), 0));
      const mixtures = matrix(BANDS, n, (i, pixel) => {
        let sum = 0.05 * random.normal();
        for (let j = 0; j < m; j++) sum += spectra.data[i * m + j] * shares.data[j * n + pixel];
        return sum;
      });
      const [A, B] = [spectra, mixtures].map(({ rows, cols, data }) =>
        MlMatrix.from1DArray(rows, cols, data),
      );
      return [
        () => g.lstsq(spectra, mixtures, options).coefficients,
        // It stops at a gradient of 1e-5.
        { ...js("ml-fcnnls", () => fcnnls(A, B).K.to1DArray()), digits: 5 },
      ];
    }),
    unit: "pixels",
  },
];
