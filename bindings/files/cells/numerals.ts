// The ways in which one number can be written.

/** Room for any double written out in full. Longer text is not searched. */
const MAX_LENGTH = 1100;

export type Mark = "." | ",";

const CURRENCY = String.raw`[A-Z]{0,3}\p{Sc}`;
const UNIT = String.raw`[\p{L}\p{Sc}%‰°][\p{L}\p{Sc}/²³]{0,11}`;
const NUMERAL = new RegExp(
  String.raw`^([-+(]?)(?:(${CURRENCY}) ?([-+(]?))?([.,]?\d(?:[.,' ]?\d)*\.?)([eE][+-]?\d+)?( ?${UNIT})?(\)?)$`,
  "u",
);

/** What may multiply a number rather than name its unit. After a space, m is metres and K kelvins. */
const MULTIPLIER =
  /^(?:[KmbGT]|MM| ?(?:[kMB]\p{Sc}?|[Km]\p{Sc}|[bmt]n|[Mm](?:io|rd|il|ln)|(?:[Tt]housand|\p{L}+illion|lakh|crore)s?))$/u;

/** Groups have three digits, or in India two before the last. */
const WHOLE = /^(?:\d*|[1-9]\d{0,2}(?:([.' ])\d{3}(?:\1\d{3})*|(?:,\d{2,3})*,\d{3}))$/;

/** A number as it is written. */
export interface Numeral {
  /** Without a sign or an exponent. */
  readonly digits: string;
  /** The value with each decimal mark, or NaN if it cannot have that mark. */
  readonly values: Readonly<Record<Mark, number>>;
  readonly unit: string;
  /** Why it cannot be read safely, as the end of a sentence. */
  readonly fault?: string;
}

/** @param thousands A separator to allow besides points, commas, spaces and apostrophes. */
export function parseNumeral(text: string, thousands?: string): Numeral | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  if (thousands && !".,".includes(thousands)) text = text.replaceAll(thousands, " ");
  const parts = NUMERAL.exec(/[^ -~]/.test(text) ? plainly(text) : text);
  if (!parts) return undefined;
  const [, outer, before = "", inner = "", digits, exponent = "", after = "", close] = parts;
  const sign = outer + inner;
  if (sign.length > 1 || (sign === "(") !== (close === ")")) return undefined;

  const valueWith = (decimal: Mark): number => {
    const [whole, fraction = "", ...more] = digits.split(decimal);
    if (more.length > 0 || !(exponent ? /^\d*$/ : WHOLE).test(whole)) return NaN;
    const size = Number(`${whole.replace(/\D/g, "")}.${fraction}${exponent}`);
    return sign === "-" || sign === "(" ? -size : size;
  };
  const values = { ".": valueWith("."), ",": valueWith(",") };
  if (Number.isNaN(values["."]) && Number.isNaN(values[","])) return undefined;

  const unit = before || after.trim();
  let fault;
  if (MULTIPLIER.test(after) || (before && after))
    fault = `ends in "${after.trim()}", which may multiply it. Write the number in full, without that.`;
  else if (close && !/\p{Sc}/u.test(unit))
    fault = "is in parentheses. Write a minus sign if it is negative, and otherwise remove them.";
  return { digits, values, unit, fault };
}

/** Not NFKC throughout, which would make "5²" into "52". */
const plainly = (text: string): string =>
  text
    .replace(/[\s\uff01-\uff5e]/g, (character) => character.normalize("NFKC"))
    .replaceAll("−", "-")
    .replaceAll("’", "'");
