import { quote, type Remedy, TableError } from "./errors.js";

export const loosely = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_]+/g, " ")
    .trim()
    .replace(/^#+ ?(?=[^#])/, "");

/** Whether a name could be the position of one of so many columns, counted from 1. */
export const isPosition = (name: string, columns: number): boolean =>
  /^[1-9]\d*$/.test(name) && Number(name) <= columns;

export const BY_POSITION: Remedy = {
  options: { header: "none" },
  when: "the file has no header, to name its columns 1, 2 and so on",
};

const OLDER_ENCODING: Remedy = {
  options: { encoding: "windows-1252" },
  when: "it is a CSV from an older Excel",
};

/** The position of a column. If no name is just the same, letter case, spaces, underscores and a leading # do not count. */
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
    [
      ...(names.some((other) => other.includes("\ufffd")) ? [OLDER_ENCODING] : []),
      ...(isPosition(name, names.length) ? [BY_POSITION] : []),
    ],
  );
}
