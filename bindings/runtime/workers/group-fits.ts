// The fits of groups as plain data, on their way back from a worker.

import { JsonReader, toStorable } from "../../core/json.js";
import { domainOf } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import type { Solution } from "../../solvers/linear/solution.js";
import type { GroupFit, Records } from "../../solvers/small/groups.js";
import { type Deferred, LISTED, type Listed } from "../../solvers/small/solution.js";
import { restoreSolution, saveSolution } from "../storage/fit.js";

type SentRecords = Omit<Records, "workingBasis"> & { readonly stored: string };
type SentSolution = Listed & Pick<Solution, "counts"> & { readonly stored: string };
export type Sent = SentRecords | SentSolution | null;

export function encodeFits(fits: readonly GroupFit[]): Sent[] {
  return convertEach(fits, (fit): Sent => {
    if ("values" in fit) {
      const stored = JSON.stringify(toStorable(fit.workingBasis?.save() ?? null));
      return { first: fit.first, values: fit.values, stored };
    }
    const listed = Object.fromEntries(
      [...LISTED, "aliased", "counts", "figures"].map((field) => [
        field,
        fit[field as keyof Listed],
      ]),
    );
    return { ...(listed as unknown as SentSolution), stored: JSON.stringify(saveSolution(fit)) };
  });
}

/** @param first The position of the first of these groups among all. */
export function decodeFits(
  sent: readonly Sent[],
  design: Design,
  first: number,
): (Records | Deferred | null)[] {
  return convertEach(sent, (fit): Records | Deferred => {
    if (!("values" in fit)) return { ...fit, complete: () => restoreSent(fit, design) };
    const saved = new JsonReader("reply", JSON.parse(fit.stored));
    const workingBasis = saved.optional((own) => design.equations[0].restore(own));
    return { first: first + fit.first, values: fit.values, workingBasis };
  });
}

/** A worker sees only numbers, and knows neither of a formula nor of dates. */
function restoreSent({ stored, counts }: SentSolution, design: Design): Solution {
  const known = toStorable({
    formula: design.specification.frame?.recipe,
    dates: design.layout.dates,
    domain: domainOf(design, counts.range),
  });
  return restoreSolution(Object.assign(JSON.parse(stored), known), undefined);
}

/** Groups that shared one object still do. */
function convertEach<A, B>(fits: readonly (A | null)[], convert: (fit: A) => B): (B | null)[] {
  const converted = new Map<A, B>();
  return fits.map((fit) => {
    if (fit && !converted.has(fit)) converted.set(fit, convert(fit));
    return fit ? (converted.get(fit) as B) : null;
  });
}
