// Everything here goes in as text, since names come from the visitor's file.

import type { Race, Result } from "./protocol.js";

function fill(
  table: HTMLTableElement,
  head: readonly string[],
  rows: readonly (readonly string[])[],
): void {
  const cell = (text: string, scope?: string): HTMLElement =>
    Object.assign(
      document.createElement(scope ? "th" : "td"),
      { textContent: text },
      scope && { scope },
    );
  table.replaceChildren();
  table
    .createTHead()
    .insertRow()
    .append(...head.map((text) => cell(text, "col")));
  const body = table.createTBody();
  for (const [name, ...values] of rows)
    body.insertRow().append(cell(name, "row"), ...values.map((text) => cell(text)));
}

function number(value: number, digits: number): string {
  if (Number.isNaN(value)) return "–";
  return value !== 0 && Math.abs(value) < 1e-3
    ? value.toExponential(digits - 1)
    : value.toPrecision(digits);
}

export const count = (n: number): string => n.toLocaleString("en");

export function showCoefficients(table: HTMLTableElement, { terms }: Result): void {
  fill(
    table,
    ["Term", "Estimate", "Std. error", "t value", "p-value"],
    terms.map(({ name, estimate, error, t, p, aliased }) => [
      name,
      aliased ? "aliased" : number(estimate, 7),
      number(error, 4),
      number(t, 5),
      p < 1e-300 ? "< 1e-300" : number(p, 3),
    ]),
  );
}

export function describeQuality({ rSquared, deviation, omitted, dates }: Result): string {
  return [
    `R² is ${number(rSquared, 5)}, and the residual standard error ${number(deviation, 4)}.`,
    omitted > 0 ? `Rows left out for a missing value: ${count(omitted)}.` : "",
    dates ? "Dates count as milliseconds since 1970." : "",
  ].join(" ");
}

export function showRace(table: HTMLTableElement, { rows, columns, times }: Race): void {
  fill(
    table,
    [`${count(rows)} × ${columns}, one thread`, "Best ms", "÷ gramfit"],
    times.map(({ name, ms }) => [name, ms.toFixed(1), (ms / times[0].ms).toFixed(1)]),
  );
}
