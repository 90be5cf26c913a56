import type { Basis } from "./basis.js";
import { INTERCEPT, type Predictor, type Terms } from "./terms.js";

interface Model {
  readonly basis: Basis;
  readonly penalised?: boolean;
  readonly smoothed?: boolean;
}

/** The terms of a whole model, of which no two have the same name. */
export function bindTerms(
  { basis, penalised = false, smoothed = false }: Model,
  predictors: readonly Predictor[],
  outputs: readonly string[],
): Terms {
  const bound = basis.bind(predictors, {
    outputs,
    constant: "found",
    penalised: penalised || smoothed,
  });
  return { ...bound, terms: uniqueNames(bound) };
}

/** Repeats become f1.1, f1.2 …, as by R's `make.unique`. The intercept keeps its name wherever it stands. */
function uniqueNames({ terms, groups: [[first]] }: Terms): readonly string[] {
  const taken = new Set(terms);
  if (taken.size === terms.length) return terms;
  const intercept = terms[first.constant] === INTERCEPT ? first.constant : -1;
  const suffixes = new Map<string, number>(intercept < 0 ? [] : [[INTERCEPT, 0]]);
  return terms.map((term, k) => {
    if (k === intercept) return term;
    let suffix = (suffixes.get(term) ?? -1) + 1;
    while (suffix > 0 && taken.has(`${term}.${suffix}`)) suffix++;
    suffixes.set(term, suffix);
    return suffix === 0 ? term : `${term}.${suffix}`;
  });
}
