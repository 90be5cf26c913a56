import type { Dialect } from "./dialect.js";

/** One way to settle a fault: some options, and when they are right. */
export interface Remedy {
  readonly options: Readonly<Partial<Record<keyof Dialect, string>>>;
  readonly when: string;
}

/** A fault in a file. Each front end spells out the remedies in its own terms. */
export class TableError extends Error {
  override readonly name = "TableError";

  constructor(
    message: string,
    readonly remedies: readonly Remedy[] = [],
  ) {
    super(message);
  }
}

/** Text from a file, cut short and made safe for a terminal. */
export function quote(text: string): string {
  const shown = JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
  return shown.replace(
    /\p{Cc}/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
