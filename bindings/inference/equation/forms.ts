// Chooses the plainest forms in which a sum keeps its digits.

import { append } from "../../core/arrays.js";
import { type Column, type Family, type Form, sizeOf } from "./family.js";

export interface Term {
  readonly coefficient: number;
  readonly columns: readonly Column[];
}

/** How many times larger than the column itself the atoms that make it up are between them. */
function cancellation([{ columns }]: Form, { family, index }: Column): number {
  const sizes = (columns.get(index) ?? []).map(([atom, [c]]) => Math.abs(c) * (atom?.size ?? 1));
  return sizes.reduce((sum, size) => sum + size, 0) / family.size;
}

/**
 * Rounding errors are in proportion to the sum of the sizes of all that is added up on a row. Each family in
 * turn gets the first form that keeps this sum within an allowance, or else near what it is for `predict`.
 */
export function chooseForms(terms: readonly Term[], allowance: number): Map<Family, Form> {
  const uses = new Map<Family, [term: number, Column][]>();
  // Terms that differ only in the columns of local families are seldom on the same row.
  const rivals = new Map<string, number[]>();
  const ids = new Map<Family, number>();
  terms.forEach(({ columns }, k) => {
    for (const column of columns) {
      if (!uses.has(column.family)) ids.set(column.family, uses.set(column.family, []).size);
      uses.get(column.family)?.push([k, column]);
    }
    const key = String(
      columns.map(({ family, index }) => [ids.get(family), family.local || index]),
    );
    if (columns.length > 0) append(rivals, key, k);
  });
  const groups = [...rivals.values()];
  const total = (sizes: readonly number[]): number =>
    groups.reduce((sum, group) => sum + group.reduce((most, k) => Math.max(most, sizes[k]), 0), 0);

  let sizes = terms.map(({ coefficient, columns }) => Math.abs(coefficient) * sizeOf(columns) || 0);
  const limit = Math.max(allowance, 4 * total(sizes));
  const chosen = new Map<Family, Form>();
  for (const [family, own] of uses) {
    const { forms } = family;
    const plain = forms.slice(0, -1).find((form) => {
      const trial = [...sizes];
      for (const [k, column] of own) {
        // A term of unknown size can only be left as it is.
        if (terms[k].coefficient !== 0) trial[k] = (trial[k] || NaN) * cancellation(form, column);
      }
      const fits = total(trial) <= limit;
      if (fits) sizes = trial;
      return fits;
    });
    chosen.set(family, plain ?? forms[forms.length - 1]);
  }
  return chosen;
}
