// The fits of groups as plain data, on their way back from a worker.

import { JsonReader, toStorable } from "../../core/json.js";
import type { Design } from "../../design/design.js";
import type { GroupFit, Records } from "../../solvers/small/groups.js";
import { type Deferred, LISTED, type Listed } from "../../solvers/small/solution.js";
import { restoreSolution, saveSolution } from "../storage/fit.js";

type SentRecords = Omit<Records, "workingBasis"> & { readonly stored: string };
export type Sent = SentRecords | (Listed & { readonly stored: string }) | null;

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
    return { ...(listed as unknown as Listed), stored: JSON.stringify(saveSolution(fit)) };
  });
}

/** @param first The position of the first of these groups among all. */
export function decodeFits(
  sent: readonly Sent[],
  design: Design,
  first: number,
): (Records | Deferred | null)[] {
  return convertEach(sent, (fit): Records | Deferred => {
    if (!("values" in fit))
      return { ...fit, complete: () => restoreSolution(JSON.parse(fit.stored), undefined) };
    const saved = new JsonReader("reply", JSON.parse(fit.stored));
    const workingBasis = saved.optional((own) => design.equations[0].restore(own));
    return { first: first + fit.first, values: fit.values, workingBasis };
  });
}

/** Groups that shared one object still do. */
function convertEach<A, B>(fits: readonly (A | null)[], convert: (fit: A) => B): (B | null)[] {
  const converted = new Map<A, B>();
  return fits.map((fit) => {
    if (fit && !converted.has(fit)) converted.set(fit, convert(fit));
    return fit ? (converted.get(fit) as B) : null;
  });
}
