import { quote, TableError } from "./errors.js";

export const loosely = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_]+/g, " ")
    .trim();

/** The position of a column. If no name is just the same, letter case, spaces and underscores do not count. */
export function findColumn(names: readonly string[], name: string): number {
  const where = (same: (other: string) => boolean): number[] =>
    names.flatMap((other, k) => (same(other) ? k : []));
  const exact = where((other) => other === name);
  const found = exact.length > 0 ? exact : where((other) => loosely(other) === loosely(name));
  if (found.length === 1) return found[0];
  if (found.length > 1)
    throw new TableError(
      `${quote(name)} could be column ${found.map((k) => k + 1).join(" or ")}. Give them different names.`,
    );
  const shown = names.filter(Boolean);
  throw new TableError(
    `there is no column ${quote(name)}. The columns are ${shown.slice(0, 200).map(quote).join(", ")}${shown.length > 200 ? " …" : ""}`,
  );
}
