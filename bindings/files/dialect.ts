/** The ways in which a file can be told how it is written. */
export interface Dialect {
  /** Found from the first rows by default. */
  readonly delimiter?: string;
  /** A label that `TextDecoder` knows. UTF-8 by default. */
  readonly encoding?: string;
  /** How many lines come before the header. Found from the first rows by default. */
  readonly skip?: number;
  /** With `"none"`, the columns are named by their positions: "1", "2" and so on. */
  readonly header?: "none";
  /** With `"none"`, a double quote is a character like any other. `"trust"` accepts quoted fields that hold whole rows. */
  readonly quotes?: "none" | "trust";
  /** With `"keep"`, a last row that looks cut off is read as it is. `"skip"` leaves it out. */
  readonly lastRow?: "keep" | "skip";
  readonly decimal?: "." | ",";
  /** The character between groups of three digits. A space stands for every kind of space. */
  readonly thousands?: string;
  /** The order in a date such as 03/04/2025. */
  readonly dates?: "dmy" | "mdy";
  /** What else means a missing value, besides an empty cell and NA. */
  readonly na?: readonly string[];
  /** Whether NA is a level, as for Namibia, or a missing value, as it is by default. */
  readonly naLevel?: "keep" | "missing";
  /** What to do with rows of totals. */
  readonly totals?: "skip" | "keep";
  /** What to do with levels that differ only in letter case, a final full stop or the way a number is written. */
  readonly similarLevels?: "merge" | "keep";
}

/** @internal A string would be taken for a list of its characters. */
export function checkMarkers({ na }: Dialect): void {
  if (na !== undefined && !Array.isArray(na)) throw new TypeError("na must be an array of strings");
}
