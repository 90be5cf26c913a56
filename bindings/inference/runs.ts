// Which of a design's terms an analysis of variance takes together.

import type { Design } from "../design/design.js";

/** Some consecutive terms. */
export interface Run {
  readonly name: string;
  readonly size: number;
}

/** A term's name without its levels and the numbers of its spline functions: `g*B(x)` for `g=a*B3(x)`. */
const stemOf = (term: string): string => term.replace(/=[^*]*|(\b[BN])\d+(?=\()/g, "$1");

/** A formula's own terms. Otherwise terms with one stem form a run, with any others that lie between them. */
export function runsOf(design: Design): Run[] {
  const labels = design.specification.frame?.formula.labels;
  const [{ sizes }] = design.equations;
  if (labels && sizes) return labels.map((name, t) => ({ name, size: sizes[t] }));
  const stems = design.terms.map(stemOf);
  const lasts = new Map(stems.map((stem, k) => [stem, k]));
  const runs: Run[] = [];
  for (let first = 0, last = 0, k = 0; k < stems.length; k++) {
    last = Math.max(last, lasts.get(stems[k]) as number);
    if (k < last) continue;
    const name = [...new Set(stems.slice(first, k + 1))].join(" + ");
    runs.push({ name, size: k + 1 - first });
    first = k + 1;
  }
  return runs;
}
