// The values that flags take. Each error follows commander's own sentence.

import { InvalidArgumentError, Option } from "./libraries.js";

/** Names with commas between them. A name that has a comma goes in double quotes. The option may be repeated. */
export function names(value: string, earlier: string[] = []): string[] {
  const found = [...value.matchAll(/"([^"]*)"|[^,\s][^,]*/g)].map(([whole, quoted]) =>
    (quoted ?? whole).trim(),
  );
  if (found.length === 0) throw new InvalidArgumentError("It names no column.");
  return [...earlier, ...found];
}

export function count(value: string): number {
  if (/^\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a whole number.");
}

export function share(value: string): number {
  if (Number(value) > 0 && Number(value) < 1) return Number(value);
  throw new InvalidArgumentError("It must lie between 0 and 1, such as 0.9.");
}

export const choice = (flags: string, description: string, choices: string[]): Option =>
  new Option(flags, description).choices(choices);

/** NaN unless the text is a number. */
export const numberIn = (text: string): number => (text.trim() === "" ? NaN : Number(text));

export function positive(value: string): number {
  if (numberIn(value) > 0 && numberIn(value) < Infinity) return Number(value);
  throw new InvalidArgumentError("It must be a number above 0.");
}

/** The λ of a penalty, or the word for choosing one. */
export const lambdaOr =
  <Word extends string>(word: Word) =>
  (value: string): number | Word => {
    if (value.toLowerCase() === word) return word;
    if (numberIn(value) >= 0 && numberIn(value) < Infinity) return Number(value);
    throw new InvalidArgumentError(`It must be a number of at least 0, or ${word}.`);
  };

/** Numbers by name, as in `k=1,a=2`. A name may hold commas and equals signs. The option may be repeated. */
export function assignments(
  value: string,
  earlier: Record<string, number> = {},
): Record<string, number> {
  const found = [...value.matchAll(/(.+?)=\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(?:,|$)/giy)];
  const pairs = found.map(([, name, number]) => [name.trim(), Number(number)] as const);
  const isWhole = found.map(([text]) => text).join("") === value && pairs.length > 0;
  if (isWhole && pairs.every(([, number]) => Number.isFinite(number)))
    return { ...earlier, ...Object.fromEntries(pairs) };
  throw new InvalidArgumentError("It must give numbers by name, such as k=0.5,a=2.");
}
