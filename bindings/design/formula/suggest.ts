import { quoteName } from "./syntax.js";

/** The advice to use the nearest of some names, if one is within so many edits, or half its length. */
export function suggest(name: string, names: readonly string[], edits?: number): string {
  const fold = (text: string): string[] => [...text.slice(0, 100).toLowerCase()];
  const own = fold(name);
  let [best, least] = ["", (edits ?? Math.ceil(own.length / 2)) + 0.5];
  for (const candidate of names) {
    // Levenshtein's distance, a row at a time.
    let row = [0, ...own.map((_, k) => k + 1)];
    for (const letter of fold(candidate)) {
      const above = row;
      row = [above[0] + 1];
      own.forEach((c, k) =>
        row.push(Math.min(above[k] + Number(c !== letter), above[k + 1] + 1, row[k] + 1)),
      );
    }
    // Of two that are as near, the one that is nearer in length.
    const distance = row[own.length] + Math.abs(row[0] - own.length) / 256;
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best && ` Did you mean ${quoteName(best)}?`;
}
