// The table of coefficients: rounded on the page, and whole when it is taken away.

import { count, date, figure } from "../format.js";
import { DAY } from "../model/profile.js";
import type { Coefficient } from "../protocol.js";
import { byId, fillTable } from "./dom.js";

/** A table shows its first rows, and on request up to so many. */
const [FIRST_ROWS, MAX_ROWS] = [12, 2000];

const HEAD = ["Term", "Estimate", "Std. error", "95% from", "95% to", "p-value"];

function rounded({
  term,
  unit,
  estimate,
  error,
  lower,
  upper,
  p,
  held,
  isDate,
}: Coefficient): string[] {
  const grain = unit.endsWith("years") ? DAY : 1000;
  const value = (own: number, digits: number): string =>
    isDate ? date(grain * Math.round(own / grain)) : figure(own, digits);
  // Enough to tell the bounds from each other.
  const digits =
    Math.max(4, Math.min(7, 2 + Math.ceil(Math.log10(Math.abs(estimate / error))))) || 4;
  return [
    unit ? `${term} (${unit})` : term,
    held === "redundant" ? held : value(estimate, 7),
    held === "fixed" ? held : figure(error, 3),
    value(lower, digits),
    value(upper, digits),
    p < 1e-15 ? "< 1e-15" : figure(p, 2),
  ];
}

export function showCoefficients(coefficients: readonly Coefficient[], all = false): void {
  const most = Math.min(coefficients.length, MAX_ROWS);
  fillTable(
    byId("coefficients"),
    HEAD,
    coefficients.slice(0, all ? most : FIRST_ROWS).map(rounded),
  );
  const more = byId("more");
  more.hidden = most <= FIRST_ROWS;
  more.textContent = all
    ? "Show fewer"
    : `Show ${most < coefficients.length ? `${count(most)} of the` : "all"} ${count(coefficients.length)} terms`;
  more.onclick = () => showCoefficients(coefficients, !all);
}

export function wholeTable(coefficients: readonly Coefficient[]): string[][] {
  const plain = (value: number): string => (Number.isNaN(value) ? "" : String(value));
  const rows = coefficients.map(
    ({ term, unit, estimate, error, lower, upper, p, held, isDate }) => {
      const value = (own: number): string =>
        isDate && !Number.isNaN(own) ? date(own) : plain(own);
      return [
        term,
        held === "redundant" ? "" : value(estimate),
        plain(error),
        value(lower),
        value(upper),
        plain(p),
        unit,
      ];
    },
  );
  return [[...HEAD, "Unit"], ...rows];
}
