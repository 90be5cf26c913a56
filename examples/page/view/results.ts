// Shows a fit. What is on the page is either that of the controls, or dimmed and out of reach.

import { count } from "../format.js";
import { NUMBER } from "../model/names.js";
import type { Header, Offer, Race, Result } from "../protocol.js";
import { showCoefficients } from "./coefficients.js";
import { button, byId, fillTable, make } from "./dom.js";

const [results, plot, times, advice] = ["results", "plot", "times", "advice"].map(byId);

/** A longer equation is cut short on the page. */
const MAX_EQUATION = 50_000;
const MAX_COLUMNS = 50;

export const plotWidth = (): number => Math.max(280, byId("messages").clientWidth);

/** The library has escaped the names in it. */
export function showPlot(svg: string): void {
  plot.replaceChildren(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
}

/** Each number is a piece of its own, so that no line ends within one. */
function showEquation(equation: string | null): void {
  const text = equation ?? "This model has too many terms to write down.";
  const pieces = text.slice(0, MAX_EQUATION).split(new RegExp(`(${NUMBER})`));
  byId("equation").replaceChildren(
    ...pieces.map((piece, k) => (k % 2 ? make("span", {}, piece) : piece)),
  );
  if (text.length > MAX_EQUATION) byId("equation").append("… Copy or download it for the rest.");
  for (const id of ["copy-equation", "save-equation"]) byId(id).hidden = equation === null;
}

export function showResult(result: Result, svg: string, accept: (offer: Offer) => void): void {
  results.hidden = results.inert = false;
  showPlot(svg);
  showEquation(result.equation);
  showCoefficients(result.coefficients);
  byId("figures").replaceChildren(
    ...result.figures.map(([name, value]) =>
      make("div", {}, make("dt", {}, name), make("dd", {}, value)),
    ),
  );
  for (const [place, notes] of Object.entries(result.notes))
    byId(`${place}-notes`).textContent = notes.join(" ");

  const { text, offer } = result.advice ?? {};
  advice.replaceChildren(...(text ? [make("span", {}, text)] : []));
  if (offer) advice.append(button(offer.label, () => accept(offer)));
}

/** The controls have moved on. */
export function outdateResult(): void {
  if (results.contains(document.activeElement)) byId("status").focus({ preventScroll: true });
  results.inert = true;
  times.replaceChildren();
}

export function clearResult(): void {
  outdateResult();
  results.hidden = byId("preview").hidden = true;
}

export function showColumns({ names, numeric, dates, nested, preview }: Header): void {
  const rows = names
    .slice(0, MAX_COLUMNS)
    .map((name, k) => [
      name,
      dates.includes(name) ? "dates" : numeric.includes(name) ? "numbers" : "words",
      (preview[k] ?? [])
        .map((cell) => (cell.length > 30 ? `${cell.slice(0, 30)}…` : cell || "–"))
        .join(" · "),
    ]);
  if (names.length > rows.length)
    rows.push([`and ${count(names.length - rows.length)} more`, "", ""]);
  for (const name of nested.slice(0, MAX_COLUMNS)) rows.push([name, "nested values", "not usable"]);
  fillTable(byId("columns"), ["Column", "Looks like", "First values"], rows);
  byId("preview").hidden = false;
}

export function showRace({ rows, degree, x, y, entrants }: Race): void {
  const agreement = (digits: number): string =>
    Number.isNaN(digits) ? "no answer" : `${digits} digits`;
  fillTable(
    times,
    ["Solver", "Best time", "Times as long", "Agrees with gramfit to"],
    entrants.map(({ name, ms, digits }, k) => [
      name,
      `${ms.toFixed(1)} ms`,
      (ms / entrants[0].ms).toFixed(1),
      k === 0 ? "–" : agreement(digits),
    ]),
  );
  times.prepend(
    make(
      "caption",
      {},
      `${y} as a polynomial of degree ${degree} in ${x}, on ${count(rows)} rows and one thread.`,
    ),
  );
}
