// Whether double precision could find the minimum. The penalty is on the terms, which may be far more nearly dependent
// than the working columns, as are the powers of a large x.

import { axpy, dot, normOf } from "../../../core/blas.js";
import { PROMISE, UPDATE_ERROR } from "../../../core/error-model.js";
import { NumericalError } from "../../../core/errors.js";
import { RANK_TOLERANCE } from "../../../core/limits.js";
import type { Panel } from "../../../core/panel.js";
import { scoped } from "../../../core/workspace.js";
import type { Preconditioner } from "../../../design/preconditioning/preconditioner.js";
import { makeFactor } from "../../../linalg/make-factor.js";
import type { QrFactor } from "../../../linalg/qr-factor.js";
import type { LassoProblem } from "./problem.js";
import type { Rows } from "./rows.js";

/** Past this, the sum of squares would lose its promised digits. */
const WORST_CONDITION = 1e-3 / UPDATE_ERROR;

/** @param condition That of the free terms. */
export function checkReached(problem: LassoProblem, rows: Rows, condition: number): void {
  if (condition <= WORST_CONDITION && !hidesGain(problem, rows)) return;
  throw new NumericalError(
    "the penalised fit is beyond double precision, as its terms are too nearly dependent for so small a λ. " +
      "Use a larger λ or no penalty, or for powers of x use orthogonal().",
  );
}

/** Whether the working columns of the doubtful terms explain any of the residual that those of the free ones do not. */
function hidesGain(problem: LassoProblem, rows: Rows): boolean {
  const { doubtful, factor, residualNorm } = problem.solver;
  if (doubtful.length === 0) return false;
  return scoped(() => {
    const columns = rows.columns();
    const [n, m] = [columns.length, columns.count - 1];
    const least = Math.max(Math.sqrt(PROMISE) * residualNorm, PROMISE * normOf(columns, m));
    if (residualNorm <= least) return false;
    snapDependent(columns, rows, problem.model.preconditioner);
    const residual = columns.address(m);
    problem.working().forEach((own, k) => axpy(n, -own, columns.address(k), residual));
    const constant = problem.eliminated ? [problem.model.preconditioner.constantOf(0)] : [];
    const basis: { at: number; length: number }[] = [];
    return [...constant, ...factor.members, ...doubtful].some((k) => {
      const [at, whole] = [columns.address(k), normOf(columns, k)];
      for (const own of [...basis, ...basis])
        axpy(n, -dot(n, own.at, at) / own.length ** 2, own.at, at);
      const length = normOf(columns, k);
      if (length <= RANK_TOLERANCE * whole) return false;
      basis.push({ at, length });
      return doubtful.includes(k) && Math.abs(dot(n, at, residual)) > least * length;
    });
  });
}

/** Makes exact each dependence that a plain fit would find, as between Celsius and a rounded Kelvin. */
function snapDependent(columns: Panel, rows: Rows, preconditioner: Preconditioner): void {
  const [n, unknowns] = [columns.length, columns.count - 1];
  const empty = makeFactor("qr", { unknowns, responses: 1, members: 1 }) as QrFactor;
  const rule = { preconditioner, tolerance: RANK_TOLERANCE, maxRank: n };
  const { aliased, nullVectors } = empty.updated(n, rows.columns()).rank(rule);
  aliased.forEach((k, i) => {
    columns.view(k).fill(0);
    for (let j = 0; j < k; j++) axpy(n, -nullVectors[i][j], columns.address(j), columns.address(k));
  });
}
