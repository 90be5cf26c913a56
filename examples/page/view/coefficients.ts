// The table of coefficients: rounded on the page, and whole when it is taken away.

import { count, date, figure } from "../format.js";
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
  const value = (own: number, digits: number): string => (isDate ? date(own) : figure(own, digits));
  return [
    unit ? `${term} (${unit})` : term,
    held === "redundant" ? held : value(estimate, 7),
    held === "fixed" ? held : figure(error, 3),
    value(lower, 4),
    value(upper, 4),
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
