// Puts an error in the page's terms, with a way forward.

import { type Remedy, TableError } from "gramfit/files";
import { listed } from "../format.js";
import { type Choice, CURVES, isCurve } from "../model/choice.js";
import { variablesIn } from "../model/names.js";
import { Refusal } from "../model/refusal.js";
import type { Failure, Offer, Reading, Request } from "../protocol.js";

/** A way of writing numbers replaces the earlier one whole. Words for a missing value add up. */
function amend(reading: Reading, { na, skip, ...options }: Remedy["options"]): Reading {
  return {
    ...reading,
    ...((options.decimal ?? options.thousands) && { decimal: undefined, thousands: undefined }),
    ...(options as Reading),
    ...(skip && { skip: Number(skip) }),
    ...(na && { na: [...(reading.na ?? []), na] }),
  };
}

/** Where the command would have its user edit the file, the page can still leave out a cell or number the columns. */
function lastResorts(message: string, { skip = 0 }: Reading): Remedy[] {
  const [, cell] = /, column "(?:\\.|[^"\\])*": ("(?:\\.|[^"\\])*(?<!…)") /.exec(message) ?? [];
  if (cell) return [{ options: { na: JSON.parse(cell) }, when: `${cell} means a missing value` }];
  const numbered = {
    options: { header: "none", skip: String(skip + 1) },
    when: "the columns were named 1, 2 and so on",
  };
  return /could be column \d+ or/.test(message) ? [numbered] : [];
}

function offersFor(choice: Choice): Offer[] {
  if (!["line", "terms", "equation"].includes(choice.shape))
    return [{ label: "Use a straight line", choice: { shape: "line" } }];
  return choice.method !== "squares"
    ? [{ label: "Use least squares", choice: { method: "squares" } }]
    : [];
}

const sentence = (text: string): string =>
  text.replace(/^\p{Ll}(?=\p{Ll}+ | fit )/u, (first) => first.toUpperCase());

/** As terms, y ~ a * x^b lacks a column or has a fault, which ends in a line of carets. */
function asParameters(message: string, { choice, header }: Request): Offer[] {
  const parses = !/^the formula (has|opens)/.test(message);
  if (choice.shape !== "terms" || !parses || !/^there is no column|\^$/.test(message)) return [];
  const columns = new Set(header.names.map((name) => name.toLowerCase()));
  const names = variablesIn(choice.formula).filter((name) => !columns.has(name.toLowerCase()));
  if (names.length === 0) return [];
  const label = `Fit ${listed(names)} as ${names.length > 1 ? "parameters" : "a parameter"}`;
  return [{ label, choice: { shape: "equation" } }];
}

/** The library speaks of arrays and options, which the page has as columns and controls. */
function explainFit(message: string, request: Request): Failure {
  const { choice } = request;
  const [asked, wanted] = /give \{ start: \{ (.*?) \} \}/.exec(message) ?? [];
  if (asked) {
    const guesses = wanted.replaceAll(":", " =");
    const ones = guesses.replaceAll("…", "1");
    const start = [choice.start.trim(), ones].filter(Boolean).join(", ");
    return {
      message: message.replace(asked, () => `give a first guess: ${guesses}`),
      offers: [{ label: `Start from ${ones}`, choice: { start } }],
    };
  }
  const offers = [...asParameters(message, request), ...offersFor(choice)];
  if (isCurve(choice.shape) && /^no minimum was found/i.test(message))
    return {
      message: `The data do not seem to have the shape “${CURVES[choice.shape]}”: no such curve fits them best.`,
      offers,
    };

  const inRow = (row: string): string => `in row ${Number(row) + 1} of the data`;
  const own = sentence(
    message.replace(
      /^data(?:\.([^[]+)|\[(".*?")\])\[(\d+)\]/,
      (_, plain, quoted, row) => `${quoted ?? `"${plain}"`} ${inRow(row)}`,
    ),
  )
    .replace(/^weights\[(\d+)\]/, (_, row) => `The weight ${inRow(row)}`)
    .replace(/at row (\d+) of data/, (_, row) => inRow(row))
    .replace(/for binomial\(\), [^,]*/, "for a logistic fit")
    .replace("for poisson()", "for counts");
  if (message.startsWith("weights["))
    return { message: own, offers: [{ label: "Use no weights", choice: { weights: "" } }] };
  return { message: own, offers };
}

/** @param request Given if the error arose in fitting it, so that another choice may help. */
export function explain(error: unknown, reading: Reading, request?: Request): Failure {
  const { message } = error as Error;
  if (error instanceof Refusal) return { message, offers: error.offers, inFile: error.inFile };
  const inFormula = request && asParameters(message, request).length > 0;
  if (inFormula || !(error instanceof TableError))
    return request ? explainFit(message, request) : { message: sentence(message), offers: [] };

  const remedies = error.remedies.length > 0 ? error.remedies : lastResorts(message, reading);
  const offers = remedies.map(({ options, when }) => ({
    label: `Read it as if ${when}`,
    reading: amend(reading, options),
  }));
  return { message: sentence(message), offers, inFile: true };
}
