import type { Level } from "../../index.js";
import type { Dialect } from "../dialect.js";
import { quote, TableError } from "../errors.js";
import { tidy } from "./tidy.js";
import { isMissing } from "./numbers.js";

const MAX_LEVELS = 1000;

/** What levels have in common if one may be a slip for the other. */
function likeness(text: string): string {
  const plain = text.normalize("NFKC").toLowerCase().replace(/\.$/, "");
  return /^-?\d{1,15}\.\d+$/.test(plain) ? String(Number(plain)) : plain;
}

/** Reads the cells of one column as levels. Its errors continue a sentence that starts with the cell. */
export class LevelReader {
  private readonly byText = new Map<string, Level>();
  private readonly byLikeness = new Map<string, Level>();

  /** @param known The only levels that may occur, if a model has fixed them. */
  constructor(
    private readonly dialect: Dialect,
    private readonly known?: readonly Level[],
  ) {
    for (const level of known ?? []) this.remember(String(level), level);
  }

  /** Null for a missing value. */
  read(cell: string): Level | null {
    const seen = this.byText.get(cell);
    if (seen !== undefined) return seen;
    const text = tidy(cell).normalize();
    return isMissing(text, this.dialect) ? null : (this.byText.get(text) ?? this.meet(text));
  }

  private meet(text: string): Level {
    const {
      known,
      dialect: { similarLevels },
    } = this;
    const similar = this.byLikeness.get(likeness(text));
    if (similar !== undefined && similarLevels === "merge") return similar;
    if (similar !== undefined && similarLevels === undefined) {
      const keep = known ? [] : [{ options: { similarLevels: "keep" }, when: "they differ" }];
      throw new TableError(`is nearly the level ${quote(String(similar))}`, [
        { options: { similarLevels: "merge" }, when: "they are the same" },
        ...keep,
      ]);
    }
    if (known) {
      throw new TableError(
        `is not a level of the model, which has ${known
          .slice(0, 20)
          .map((level) => quote(String(level)))
          .join(", ")}${known.length > 20 ? " …" : ""}`,
      );
    }
    if (this.byText.size === MAX_LEVELS)
      throw new TableError(
        `takes this factor past the limit of ${MAX_LEVELS.toLocaleString("en")} levels`,
      );
    // A copy, because a slice would keep its whole block of text alive.
    const level = [...text].join("");
    return this.remember(level, level);
  }

  private remember(text: string, level: Level): Level {
    this.byText.set(text, level);
    this.byLikeness.set(likeness(text), level);
    return level;
  }
}
