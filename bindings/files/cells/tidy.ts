import type { Dialect } from "../dialect.js";
import { TableError } from "../errors.js";

/** Anything but a space, of any width or of none. */
const VISIBLE = /[^\s\u0085\u180e\u200b\u2060]/;

/** A cell without the spaces around it. Papa leaves the quotes on a field that has a space before them. */
export function tidy(cell: string): string {
  const text = cell.trim();
  if (cell[0] !== '"' && text.length > 1 && text[0] === '"' && text.endsWith('"'))
    return text.slice(1, -1).replaceAll('""', '"').trim();
  return text.charCodeAt(0) > 127 && !VISIBLE.test(text) ? "" : text;
}

export const isBlank = (row: readonly string[]): boolean => !row.some((cell) => VISIBLE.test(cell));

/** The text, unless the decoder has had to replace a byte in it. */
export function intact(text: string, { encoding = "utf-8" }: Dialect): string {
  if (!text.includes("\ufffd")) return text;
  throw new TableError(`is not text in ${encoding}`, [
    { options: { encoding: "windows-1252" }, when: "it was saved on Windows, or as Latin-1" },
  ]);
}
