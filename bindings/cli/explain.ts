// An error in the command's own terms.

import { TableError } from "../files/node.js";

/** What the library advises in its options, and the same in flags. */
const ADVICE: [RegExp, (...parts: string[]) => string][] = [
  [
    /\{ start: \{ (.*?) \} \}/,
    (_, pairs) => `--start ${pairs.replaceAll(": ", "=").replaceAll(", ", ",")}`,
  ],
  [/\bdata has no column/, () => "there is no column"],
  [
    /^(\S+) must be a number here, but it is text/,
    (whole, name) =>
      `${whole}. For 1 where it is some word and 0 elsewhere, write (${name} == "word").`,
  ],
  [
    /^the formula has .* where an operator should be/,
    (whole) => `${whole}. A name with spaces or signs goes in backticks.`,
  ],
  [
    /^time must not decrease, but time in (.*?) is \S+ and time in (.*?) is .*/,
    (_, row, before) =>
      `--time must not decrease, but ${row} is earlier than ${before}. Sort the rows, or tell several series apart with --by.`,
  ],
  [/^time in (.*) must be a finite number, got NaN/, (_, row) => `--time is missing in ${row}`],
  [/^(?:bounds\.)?(lower|upper|start|window|folds) (?=has|must)/, (_, name) => `--${name} `],
  [
    /^only fit\(\) and lstsq\(\) take absorb.*/,
    () =>
      "factors after | cannot be absorbed by group, in windows or on a cluster. Write them as terms, with + for |.",
  ],
  [/fit\(\) would refuse its rows/, () => "its rows alone would be refused"],
  [/Allow more memory\.$/, () => "Allow more with --memory."],
  [/\bstandardErrors\b/g, () => "standard errors"],
  [/\bmaxIterations\b/g, () => "--max-iterations"],
];

const flag = ([name, value]: [string, string]): string =>
  `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} ${/^[\w.,/-]+$/.test(value) ? value : JSON.stringify(value)}`;

export function explain(error: unknown): string {
  const { message } = error as Error;
  if (!(error instanceof TableError))
    return ADVICE.reduce((text, [pattern, advice]) => text.replace(pattern, advice), message);
  return [
    message,
    ...error.remedies.map(
      ({ options, when }) => `  Use ${Object.entries(options).map(flag).join(" ")} if ${when}.`,
    ),
  ].join("\n");
}
