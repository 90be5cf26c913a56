// Salibián-Barrera and Yohai's search for the S-estimate. Exact fits to random rows, of which some hold no outlier,
// are each improved by one reweighted step, and the few with the least scales are followed downhill.

import { run } from "../../../passes/pass.js";
import { Subsets } from "../subsets.js";
import { Echelon } from "./echelon.js";
import type { Sample } from "./sample.js";
import { mScale, type ScaleEquation } from "./scale.js";

/** Subsets are drawn until one is this unlikely not to be clean, if half the rows are outliers, or up to a limit. */
const [MISS, MAX_SUBSETS] = [1e-6, 500];

/** So many are followed, for so many steps or until the scale falls by less than this share. */
const [FINALISTS, MAX_STEPS, SETTLED] = [5, 50, 1e-4];

export interface Candidate {
  readonly estimate: Float64Array;
  readonly scale: number;
}

/** Koller and Stahel's nonsingular subsampling: a row that adds nothing to the rank is passed over. */
function fitSubset(sample: Sample, subsets: Subsets, echelon: Echelon, x: Float64Array): void {
  const { observations, equations, rank } = sample;
  const length = equations.length / observations;
  echelon.rank = 0;
  for (let k = 0; k < observations && echelon.rank < rank; k++) {
    const first = subsets.draw(k) * length;
    for (let at = first; at < first + length && echelon.rank < rank; at += rank + 1)
      echelon.add(equations, at);
  }
  echelon.solve(x);
}

/**
 * The distinct minima that were found, the least scale first, in working units.
 *
 * @param q How many dimensions an observation has.
 */
export function fastS(
  sample: Sample,
  q: number,
  { bound, rounding }: Pick<ScaleEquation, "bound" | "rounding">,
): Candidate[] {
  const { observations: n, rank: p } = sample;
  const outliers = (n - p / q) / 2;
  const equation: ScaleEquation = {
    bound,
    outliers,
    rounding,
    // eslint-disable-next-line require-yield -- The rows are at hand, so it asks for no pass.
    *sumsAt(scale) {
      return sample.sumsAt(scale);
    },
  };
  const scaleNear = (guess: number, tolerance: number): number =>
    run(mScale(equation, sample.countBeyond(rounding), guess, tolerance));

  const [subsets, echelon, x] = [new Subsets(n), new Echelon(p), new Float64Array(p)];
  // With many terms a random subset is seldom clean. Outliers that show in one column are not among its central rows.
  const fitCentre = (column: number): void => {
    sample.measureColumn(column);
    const scale = scaleNear(1, 0.1);
    if (scale > 0 && scale < Infinity) sample.refit(scale, x);
  };

  const trials = Math.min(Math.ceil(-Math.log(MISS) * 2 ** Math.ceil(p / q)), MAX_SUBSETS);
  let best: Candidate[] = [];
  for (let trial = 0; trial <= trials + p; trial++) {
    if (trial < trials) fitSubset(sample, subsets, echelon, x);
    else fitCentre(trial - trials);
    sample.measure(x);
    const worst = best[FINALISTS - 1]?.scale;
    const rough = scaleNear(2 * (worst ?? 1), 0.5);
    if (rough === 0) return [{ estimate: sample.working(x), scale: 0 }];
    if (rough === Infinity) continue;
    sample.refit(rough, x);
    sample.measure(x);
    // Σρ falls as the scale rises, so one sum shows whether this scale is below another.
    if (worst !== undefined && !(sample.sumsAt(worst)[0] < bound * outliers)) continue;
    best.push({ estimate: x.slice(), scale: scaleNear(worst ?? rough, 0.01) });
    best = ranked(best).slice(0, FINALISTS);
    if (best[0].scale === 0) break;
  }

  const minima = best.map(({ estimate, scale }) => {
    sample.measure(estimate);
    for (let steps = 0, last = Infinity; steps < MAX_STEPS && scale > 0; steps++) {
      if (!(scale < last * (1 - SETTLED))) break;
      sample.refit(scale, estimate);
      sample.measure(estimate);
      [last, scale] = [scale, scaleNear(scale, SETTLED)];
    }
    return { estimate: sample.working(estimate), scale };
  });
  return ranked(minima).filter(
    ({ scale }, k, all) => k === 0 || scale > all[k - 1].scale * (1 + 10 * SETTLED),
  );
}

export function ranked<T extends Candidate>(candidates: T[]): T[] {
  return candidates.sort((a, b) => a.scale - b.scale || 0);
}
