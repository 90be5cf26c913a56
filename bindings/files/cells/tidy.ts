/** A cell without the spaces around it. Papa leaves the quotes on a field that has a space before them. */
export function tidy(cell: string): string {
  const text = cell.trim();
  return /^\s+".*"\s*$/s.test(cell) ? text.slice(1, -1).replaceAll('""', '"').trim() : text;
}

export const isBlank = (row: readonly string[]): boolean => row.every((cell) => cell.trim() === "");
