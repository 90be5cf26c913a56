// Tells a row of units from a row of bad values.

import { tidy } from "../cells/tidy.js";

const SYMBOL =
  /^([kMGhcdmµμunp]?([mgsAVWJNlLKSTΩ]|Pa|Hz|Wh|mol|bar|[Oo]hms?)|[CFht]|hrs?|d|yr|in|ft|mi|lbs?|dB|pp[mbt]|rpm|psi|mph|kts?|mb|TS|RN|USD|EUR|GBP)$/;
const WORD =
  /^(deg(ree)?[cfkt]?|rad|(milli|centi|kilo)?(met(er|re)|gram|sec(ond)?|volt|amp(ere)?|watt)|min(ute)?|hour|day|year|celsius|kelvin|percent|count|unit(les)?|avg|smp|max|tot|std)s?$/i;

/** A number, however it is dressed, but not the 1 of 1/s. */
const NUMBER = /^[^\p{L}\d]*(?!1\/\p{L})\d/u;
const MISSING = /^\W*(n\W?[ad]|nan|null|none|missing|unknown|err(or)?|inf(inity)?)\W*$|^\?+$/i;

function isUnit(text: string): boolean {
  const words = text.match(/\p{L}+/gu) ?? [];
  return (
    /^\(.+\)$|^\[.+\]$|[°%‰]/.test(text) ||
    (words.length > 0 && words.every((word) => SYMBOL.test(word) || WORD.test(word)))
  );
}

/**
 * Whether a row has a known unit in a column of numbers, and nowhere a number or a word for a missing one.
 * Mere text is not enough, because it may be a fault that the user should hear of.
 */
export function isUnits(row: readonly string[], numeric: readonly number[]): boolean {
  const texts = row.map((cell) => tidy(cell.slice(0, 100)));
  return (
    numeric.some((k) => isUnit(texts[k] ?? "")) &&
    !texts.some((text) => NUMBER.test(text) || MISSING.test(text))
  );
}
