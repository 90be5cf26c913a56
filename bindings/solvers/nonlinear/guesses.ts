// Starts that outliers have not spoiled: besides the fit to all of a sample, fits to small random subsets of it.

import { tabulate } from "../../core/numbers.js";
import { originOf, type Recipe } from "../../design/curves/ready-made.js";
import type { Design } from "../../design/design.js";
import { Subsets } from "../reweighted/subsets.js";
import type { Plan } from "./attempts.js";
import { fitCurves } from "./in-memory.js";
import { batchOf, type Sample } from "./sample.js";

/** Rows for each parameter, in turn. A small subset is more often clean, and a large one more often shows the shape. */
const SIZES = [1.25, 2, 1.25, 3];

/** A subset that needs more iterations is given up. */
const MAX_ITERATIONS = 25;

/** Another subset is a better use of the time than another start. */
function withOneStart(recipe: Recipe): Recipe {
  return {
    ...recipe,
    *starts(...args) {
      const [first] = recipe.starts(...args);
      if (first) yield first;
    },
  };
}

function fitEach(design: Design, plan: Plan, some: Sample, ends: number[]): (number[] | Error)[] {
  return fitCurves(design, plan, batchOf(some), Float64Array.of(0, ...ends)).map((fit) =>
    fit instanceof Error ? fit : Array.from(fit.coefficients),
  );
}

/**
 * It throws the error of least squares if there is no start at all.
 *
 * @param count How many subsets to try.
 */
export function guessesFor(design: Design, plan: Plan, some: Sample, count: number): number[][] {
  const n = some.y[0].length;
  const [whole] = fitEach(design, plan, some, [n]);
  const origin = originOf(plan.recipe);
  const free = plan.start.filter((_, k) => !plan.fixed.includes(k) && k !== origin).length;

  const subsets = new Subsets(n);
  const [rows, ends]: number[][] = [[], []];
  for (let trial = 0; trial < count; trial++) {
    const size = Math.ceil((SIZES[trial % SIZES.length] * free) / design.outputs);
    if (size === 0 || size >= n) continue;
    ends.push(rows.push(...tabulate(size, (k) => subsets.draw(k)).sort((a, b) => a - b)));
  }
  const taken = (column: Float64Array): Float64Array => Float64Array.from(rows, (i) => column[i]);
  const { x, y, weights } = some;
  const drawn = { ...some, x: x.map(taken), y: y.map(taken), weights: weights && taken(weights) };
  // The parameters of all must refer to one origin.
  const start = plan.start.map((own, k) => (k === origin && Array.isArray(whole) ? whole[k] : own));
  const recipe = plan.recipe && withOneStart(plan.recipe);
  const brief = { ...plan, start, recipe, maxIterations: MAX_ITERATIONS };
  const fits = [whole, ...(ends.length > 0 ? fitEach(design, brief, drawn, ends) : [])];
  const guesses = fits.filter((fit) => Array.isArray(fit));
  if (guesses.length === 0) throw whole;
  return plan.start.some(Number.isNaN) ? guesses : [...guesses, plan.start.slice()];
}
