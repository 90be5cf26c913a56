// The fits of groups or of windows, as CSV.

import type { Fitted } from "../files/fit.js";
import type { Fits, GroupedFits } from "../index.js";
import { termUnits } from "../present/units.js";
import { csv, numberCell } from "./csv.js";
import { inMilliseconds, spansFor } from "./dates.js";
import { isNonlinear, type ReportFlags } from "./describe.js";
import { print, warn } from "./output.js";
import type { Window } from "./window.js";

export interface ManyFlags {
  readonly by?: string[];
  readonly window?: Window;
  readonly time?: string;
  readonly keep?: string[];
  readonly y?: string[];
}

/** Their columns, for those that the fits have. */
const FIGURES = {
  residualStandardDeviation: "residual_sd",
  rSquared: "r_squared",
  deviance: "deviance",
  objective: "objective",
  scale: "robust_scale",
} as const;

const ROWS_AT_ONCE = 2048;

/** The columns that tell the fits apart. */
interface Labels {
  readonly names: readonly string[];
  of(position: number): string[];
}

const groupLabels = ({ keys }: GroupedFits, by: readonly string[]): Labels => ({
  names: [...new Set(by)],
  of: (g) => [keys[g]].flat().map(String),
});

const windowLabels = ({ texts }: Fitted, names: readonly string[]): Labels => ({
  names: ["row", ...names],
  of: (row) => [String(row + 1), ...texts.map((column) => String(column[row] ?? ""))],
});

/** Whether a name occurs in a term, other than within a longer one. */
const mentions = (term: string, name: string): boolean =>
  term
    .split(name)
    .some((after, k, all) => k > 0 && !/[\w.]/.test(all[k - 1].slice(-1) + after.slice(0, 1)));

/** Throws if no group has a fit. */
function reportFailures(fits: GroupedFits): void {
  const { failed, degenerate, groups, keys } = fits;
  if (degenerate.length > failed.length)
    warn(
      `in ${degenerate.length - failed.length} of ${groups} groups, some terms are NA: zero or a combination of earlier terms`,
    );
  try {
    if (failed.length > 0) fits.get(keys[failed[0]]);
  } catch (error) {
    if (failed.length === groups) throw error;
    warn(`no fit for ${failed.length} of ${groups} groups. For one, ${(error as Error).message}`);
  }
}

/**
 * A row for each fit, and for each output if there are several.
 *
 * @param copied For windows, the names of the columns whose text was read.
 */
export async function printMany(
  fits: Fits,
  fitted: Fitted,
  flags: ManyFlags & ReportFlags,
  copied?: readonly string[],
): Promise<void> {
  const { groups, terms, coefficients, standardErrors } = fits;
  if (!copied) reportFailures(fits as GroupedFits);
  const labels = copied
    ? windowLabels(fitted, copied)
    : groupLabels(fits as GroupedFits, flags.by ?? []);
  const [m, q] = [terms.length, coefficients.length / (groups * terms.length) || 1];

  const dated = Object.keys(fitted.spans).filter(
    (name) => name !== flags.time || terms.some((term) => mentions(term, name)),
  );
  const spans = isNonlinear(flags) ? {} : spansFor(fitted.spans, flags.per);
  const predictors = dated.map((name) => ({ name }));
  const { units, notes, convert } = termUnits({ terms, predictors, outputs: [] }, spans);
  for (const note of notes.length > 0 ? notes : dated.map(inMilliseconds)) warn(note);

  const isLeastSquares = !(fits.deviance ?? fits.objective);
  const figures = Object.entries(FIGURES).flatMap(([field, name]) => {
    const values = fits[field as keyof typeof FIGURES];
    const applies = values && (isLeastSquares || values.some(Number.isFinite));
    return applies ? { name, values } : [];
  });
  const titles = terms.map((term, k) => (units[k] ? `${term} (${units[k]})` : term));
  let rows = [
    [
      ...labels.names,
      ...(q > 1 ? ["output"] : []),
      "observations",
      ...titles.flatMap((title) => [title, `${title}_se`]),
      ...figures.map(({ name }) => name),
    ],
  ];
  const degenerate = new Set(fits.degenerate);
  for (let g = 0; g < groups; g++) {
    for (let output = 0; output < q; output++) {
      const row = labels.of(g);
      if (q > 1) row.push(flags.y?.[output] ?? String(output + 1));
      row.push(String(fits.observations[g]));
      for (let k = 0; k < m; k++) {
        const at = (g * m + k) * q + output;
        const [value, error] = [coefficients[at], standardErrors[at]];
        // The library gives 0 for a term that the rows say nothing about.
        const dropped = value === 0 && Number.isNaN(error) && degenerate.has(g);
        row.push(dropped ? "NA" : numberCell(convert(value, k)), numberCell(convert(error, k)));
      }
      for (const { values } of figures)
        row.push(numberCell(values[values.length > groups ? g * q + output : g]));
      rows.push(row);
    }
    if (rows.length < ROWS_AT_ONCE) continue;
    await print(csv(rows));
    rows = [];
  }
  await print(csv(rows));
}
