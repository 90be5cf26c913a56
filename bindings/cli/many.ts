// The fits of groups or of windows, as CSV.

import { formatCsv } from "../files/csv/format.js";
import type { Fitted } from "../files/fit.js";
import { isNonlinear } from "../files/options.js";
import type { Fits, GroupedFits } from "../index.js";
import { termUnits, type TermUnits } from "../present/units.js";
import { curveUnits, inMilliseconds, type Spans, spansFor } from "./dates.js";
import type { ReportFlags } from "./describe.js";
import { modelOptions } from "./model-flags.js";
import { numberCell, print, warn } from "./output.js";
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

function unitsOf(terms: string[], found: Spans, flags: ManyFlags & ReportFlags): TermUnits {
  const dated = Object.keys(found).filter(
    (name) => name !== flags.time || terms.some((term) => mentions(term, name)),
  );
  const spans = spansFor(found, flags.per);
  if (flags.curve && dated.length === 1 && Object.hasOwn(spans, dated[0])) {
    const notes = [`${inMilliseconds(dated[0])}, unless a header names another unit`];
    return { ...curveUnits(terms, spans[dated[0]]), notes };
  }
  const named = { terms, predictors: dated.map((name) => ({ name })), outputs: [] };
  const own = termUnits(named, isNonlinear(modelOptions(flags)) ? {} : spans);
  return own.notes.length > 0 ? own : { ...own, notes: dated.map(inMilliseconds) };
}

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
  else if (!fits.observations.some(Boolean))
    warn("no window has a fit. Is --window longer than the data?");
  const labels = copied
    ? windowLabels(fitted, copied)
    : groupLabels(fits as GroupedFits, flags.by ?? []);
  const [m, q] = [terms.length, coefficients.length / (groups * terms.length) || 1];

  const { units, notes, convert } = unitsOf(terms, fitted.spans, flags);
  for (const note of notes) warn(note);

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
    await print(formatCsv(rows));
    rows = [];
  }
  await print(formatCsv(rows));
}
