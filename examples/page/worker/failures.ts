// Puts an error in the page's terms, with a way forward.

import { type Remedy, TableError } from "gramfit/files";
import type { Choice } from "../model/choice.js";
import { Refusal } from "../model/refusal.js";
import type { Failure, Offer, Reading } from "../protocol.js";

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

function offersFor(choice?: Choice): Offer[] {
  if (choice && !["line", "terms", "equation"].includes(choice.shape))
    return [{ label: "Use a straight line", choice: { shape: "line" } }];
  return choice && choice.method !== "squares"
    ? [{ label: "Use least squares", choice: { method: "squares" } }]
    : [];
}

export function explain(error: unknown, reading: Reading, choice?: Choice): Failure {
  const { message } = error as Error;
  if (error instanceof Refusal) return { message, offers: error.offers, inFile: error.inFile };
  const sentence = (text: string): string =>
    text.replace(/^\p{Ll}(?=\p{Ll}+ | fit )/u, (first) => first.toUpperCase());
  // As terms, y ~ a * x^b lacks a column or has a fault, which ends in a line of carets.
  const parses = !/^the formula (has|opens)/.test(message);
  if (choice?.shape === "terms" && parses && /^there is no column|\^$/.test(message)) {
    const label = "Fit the names that are not columns as parameters";
    return { message: sentence(message), offers: [{ label, choice: { shape: "equation" } }] };
  }
  if (!(error instanceof TableError)) {
    const own = message
      .replace(/at row (\d+) of data/, (_, row) => `in row ${Number(row) + 1} of the data`)
      .replace(
        /give \{ start: \{ (.*?) \} \}/,
        (_, guesses) => `give a first guess: ${guesses.replaceAll(":", " =")}`,
      );
    return { message: sentence(own), offers: offersFor(choice) };
  }

  const remedies = error.remedies.length > 0 ? error.remedies : lastResorts(message, reading);
  const offers = remedies.map(({ options, when }) => ({
    label: `Read it as if ${when}`,
    reading: amend(reading, options),
  }));
  return { message: sentence(message), offers, inFile: true };
}
