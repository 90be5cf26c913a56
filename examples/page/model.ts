import {
  bspline,
  chebyshev,
  concat,
  type Fit,
  fourier,
  intervals,
  orthogonal,
  polynomial,
  type ScalarBasis,
  selectDegree,
  summary,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { cloudOf, extent } from "./bins.js";
import type { Points } from "./columns.js";
import type { Job } from "./job.js";
import { type Choice, type Cloud, MAX_DEGREE, type Result } from "./protocol.js";

const DAY = 864e5;
const CURVE_POINTS = 900;
const SLICE = 2 ** 19;

/** Two columns, with what does not change as the slider moves. */
export class Study {
  private readonly cloud: Cloud;
  private readonly grid: Float64Array;
  private best: { key: string; degree: number } | undefined;

  constructor(readonly points: Points) {
    const [low, high] = extent(points.x);
    this.cloud = cloudOf(points.x, points.y);
    this.grid = new Float64Array(CURVE_POINTS).map(
      (_, k) => low + ((high - low) * k) / (CURVE_POINTS - 1),
    );
  }

  async fit(choice: Choice, job: Job): Promise<Result> {
    const { x, y, dates, omitted } = this.points;
    const start = performance.now();
    const model = await this.solve(
      choice,
      job,
      (share) => void job.step("Fitting", share).catch(() => {}),
    );
    const ms = performance.now() - start;

    const residuals = new Float64Array(x.length);
    for (let at = 0; at < x.length; at += SLICE) {
      await job.step("Finding the residuals", at / x.length);
      const fitted = model.predict(x.subarray(at, at + SLICE));
      for (let i = 0; i < fitted.length; i++) residuals[at + i] = y[at + i] - fitted[i];
    }
    const band = intervals(model, this.grid);
    const { tValues, pValues } = summary(model);
    return {
      dates,
      data: this.cloud,
      residuals: cloudOf(x, residuals),
      curve: Array.from(this.grid, (at, k) => ({
        x: at,
        y: band.fit[k],
        lower: band.confidenceLower[k],
        upper: band.confidenceUpper[k],
      })),
      terms: model.terms.map((name, k) => ({
        name,
        estimate: model.coefficients[k],
        error: model.standardErrors[k],
        t: tValues[k],
        p: pValues[k],
        aliased: model.aliased.includes(k),
      })),
      observations: model.observations,
      omitted,
      rSquared: model.rSquared,
      deviation: model.residualStandardDeviation,
      best: await this.bestDegree(choice, job),
      ms,
    };
  }

  private basisFor({ basis, degree, knots, period }: Choice): ScalarBasis {
    if (basis === "bspline") return bspline({ degree, knots });
    if (basis !== "seasons") return { polynomial, chebyshev, orthogonal }[basis](degree);
    return concat(
      polynomial(degree),
      fourier({ period: period * (this.points.dates ? DAY : 1), harmonics: 2 }),
    );
  }

  private solve(
    choice: Choice,
    { signal }: Job,
    report?: (share: number) => void,
  ): Promise<Fit<number>> {
    const { x, y } = this.points;
    return fitParallel({ [choice.x]: x }, y, {
      basis: this.basisFor(choice),
      signal,
      onProgress: ({ rows, totalRows }) => report?.(rows / totalRows),
    });
  }

  /** Plain polynomials are scored from one factorisation. The other bases take a fit for each degree. */
  private async bestDegree(choice: Choice, job: Job): Promise<number> {
    const { x, y } = this.points;
    const key =
      { seasons: `period ${choice.period}`, bspline: `knots ${choice.knots}` }[
        choice.basis as string
      ] ?? "plain";
    if (this.best?.key === key) return this.best.degree;

    // BIC favours a curve that nearly passes through every point, so those are not offered to it.
    const maxDegree = Math.min(MAX_DEGREE, Math.floor(x.length / 3));
    const scores: number[] = [];
    for (let degree = 0; key !== "plain" && degree <= maxDegree; degree++) {
      await job.step("Scoring each degree", degree / (maxDegree + 1));
      const model = await this.solve({ ...choice, degree }, job);
      scores.push(model.residualDegreesOfFreedom > 0 ? summary(model).bic : Infinity);
    }
    const degree =
      key === "plain"
        ? selectDegree(x, y, { criterion: "bic", maxDegree }).degree
        : scores.indexOf(Math.min(...scores));
    this.best = { key, degree };
    return degree;
  }
}
