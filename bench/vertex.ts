// Quantile and minimax fits. Ours include Powell's standard errors, and quantreg's have none.

import * as g from "gramfit";
import { type Case, entry, type Peer, python, R } from "./contest.js";
import { curve, type Plane, plane } from "./data.js";

const basis = g.affine();

/** Its interior-point methods stop at a duality gap of 1e-6. */
function quantreg(method: "br" | "fnb" | "pfn", { X, y }: Plane): Peer {
  const code = `library(quantreg); A <- cbind(1, X)
    suppressWarnings(rq.fit.${method}(A, y, tau = 0.9))$coefficients`;
  return { ...R(`quantreg "${method}"`, { X, y }, code), digits: method === "br" ? 8 : 5 };
}

export const VERTEX: Case[] = [
  entry("quantile 0.9", "100x8 1e4x8 1e6x8>2", (draw) => {
    const data = plane(draw);
    return [
      () => g.fit(data.X, data.y, { basis, loss: g.quantile(0.9) }).coefficients,
      quantreg(draw.n > 1000 ? "pfn" : "br", data),
    ];
  }),
  entry("quantile 0.9, spline", "1e5x60", (draw) => {
    const { x, y } = curve(draw);
    const knots = Float64Array.from({ length: draw.m }, (_, k) => (2 * k + 2) / (draw.m + 1) - 1);
    const options = { basis: g.bspline({ knots, domain: [-1, 1] }), loss: g.quantile(0.9) };
    const code = `library(quantreg); A <- as.matrix.csr(splines::bs(x, knots = knots, Boundary.knots = c(-1, 1), intercept = TRUE))
      rq.fit.sfn(A, y, tau = 0.9)$coefficients`;
    return [
      () => g.fit(x, y, options).coefficients,
      { ...R('quantreg "sfn"', { x, y, knots }, code), digits: 5 },
    ];
  }),
  entry("minimax", "100x8 1e4x8", (draw) => {
    const { X, y } = plane(draw);
    const code = `A = np.c_[np.ones(len(y)), X]; t = -np.ones((len(y), 1)); cost = np.r_[np.zeros(A.shape[1]), 1]
      scipy.optimize.linprog(cost, np.block([[A, t], [-A, t]]), np.r_[y, -y], bounds=(None, None)).x[:-1]`;
    return [
      () => g.fit(X, y, { basis, loss: g.minimax() }).coefficients,
      python("SciPy linprog", { X, y }, code),
    ];
  }),
];
