import type { Level } from "../../index.js";
import type { Dialect } from "../dialect.js";
import { quote, TableError } from "../errors.js";
import { intact, tidy } from "./tidy.js";
import { asMissing, isMissing } from "./numbers.js";

/** The most terms that a model can have. */
const MAX_LEVELS = 500_000;

/** Levels are held in memory, so free text must be refused long before there are that many. */
const MAX_CHARACTERS = 2 ** 25;

/** Normalizing takes quadratic time on a long run of accents, so long text is left as it is. */
const normalize = (text: string, form: string): string =>
  text.length > 1000 ? text : text.normalize(form);

/** What levels have in common if one may be a slip for the other. */
export function likeness(text: string): string {
  const plain = normalize(text, "NFKC").toLowerCase().replace(/\.$/, "");
  return /^-?\d{1,15}\.\d+$/.test(plain) ? String(Number(plain)) : plain;
}

const pastLimit = (limit: number, what: string): TableError =>
  new TableError(
    `takes the factors past the limit of ${limit.toLocaleString("en")} ${what}. Is this column an id, or free text?`,
  );

/** Reads the cells of one column as levels. Its errors continue a sentence that starts with the cell. */
export class LevelReader {
  private readonly byText = new Map<string, Level>();
  private readonly byLikeness = new Map<string, Level>();
  private readonly keepsNA: boolean;
  private droppedNA = false;

  /**
   * @param total The levels that this and the table's other factors have met, and their length.
   * @param known The only levels that may occur, if a model has fixed them.
   */
  constructor(
    private readonly dialect: Dialect,
    private readonly total: { levels: number; characters: number },
    private readonly known?: readonly Level[],
  ) {
    this.keepsNA = dialect.naLevel ? dialect.naLevel === "keep" : (known?.includes("NA") ?? false);
    for (const level of known ?? [])
      if (level !== "NA" || this.keepsNA) this.remember(String(level), level);
  }

  /** Throws if NA was taken for a missing value among levels that are mostly codes like it. */
  finish(): void {
    const { naLevel, na } = this.dialect;
    if (!this.droppedNA || this.known || naLevel || na?.includes("NA")) return;
    const codes = [...this.byText.keys()].filter((text) => /^[A-Z]{2}$/.test(text));
    if (codes.length <= this.byText.size / 2) return;
    throw new TableError(`could be a missing value or a code like ${quote(codes[0])}`, [
      { options: { naLevel: "keep" }, when: "it is a level" },
      { options: { naLevel: "missing" }, when: "it means a missing value" },
    ]);
  }

  /** Null for a missing value. */
  read(cell: string): Level | null {
    const seen = this.byText.get(cell);
    if (seen !== undefined) return seen;
    const text = normalize(tidy(cell), "NFC");
    if (text === "NA" ? this.keepsNA : !isMissing(text, this.dialect))
      return this.byText.get(text) ?? this.meet(intact(text, this.dialect));
    this.droppedNA ||= text === "NA";
    return null;
  }

  private meet(text: string): Level {
    const {
      known,
      dialect: { similarLevels },
    } = this;
    const similar = this.byLikeness.get(likeness(text));
    if (typeof similar === "boolean") return this.remember(text, similar);
    if (similar !== undefined && similarLevels === "merge") return similar;
    if (similar !== undefined && similarLevels === undefined) {
      const keep = known ? [] : [{ options: { similarLevels: "keep" }, when: "they differ" }];
      throw new TableError(`is nearly the level ${quote(String(similar))}`, [
        { options: { similarLevels: "merge" }, when: "they are the same" },
        ...keep,
      ]);
    }
    if (known?.every((level) => typeof level === "boolean")) {
      throw new TableError("is in a column of TRUE and FALSE", [asMissing(text)]);
    }
    if (known) {
      throw new TableError(
        `is not a level of the model, which has ${known
          .slice(0, 20)
          .map((level) => quote(String(level)))
          .join(", ")}${known.length > 20 ? " …" : ""}`,
      );
    }
    if (++this.total.levels > MAX_LEVELS) throw pastLimit(MAX_LEVELS, "levels");
    if ((this.total.characters += text.length) > MAX_CHARACTERS)
      throw pastLimit(MAX_CHARACTERS, "characters of levels");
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
