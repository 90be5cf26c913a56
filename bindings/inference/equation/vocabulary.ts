import { type Expression, input, number } from "../../core/expression/expression.js";
import { print } from "../../core/expression/print.js";
import type { Level } from "../../data/types.js";
import type { Input } from "../../design/bases/terms.js";
import type { Design } from "../../design/design.js";
import { spellColumn } from "../../design/formula/spell.js";
import { quoteName, quoteText } from "../../design/formula/syntax.js";
import type { FrameColumn } from "../../design/formula/variables.js";

/** The names and other fixed texts of an equation. To its expression, each is an input. */
export class Vocabulary {
  private readonly texts: string[] = [];
  private readonly words = new Map<string, Expression>();

  constructor(
    private readonly design: Design,
    readonly inputs: readonly Input[],
  ) {}

  /** A column of that name would hide the constant. */
  get pi(): Expression {
    const { specification, predictorNames } = this.design;
    const names = specification.frame?.read.x.reads ?? predictorNames;
    return names.includes("pi") ? number(Math.PI) : this.word("pi");
  }

  /** Under a formula, the column of its frame that an input is. */
  frameColumn(k: number): FrameColumn | undefined {
    return this.design.specification.frame?.formula.predictors[this.inputs[k].column];
  }

  /** @param own A column of the frame to write in its place. */
  input(k: number, own = this.frameColumn(k)): Expression {
    const { specification, predictorNames } = this.design;
    const { frame } = specification;
    return this.word(
      frame && own ? spellColumn(frame, own) : quoteName(predictorNames[this.inputs[k].column]),
    );
  }

  level(level: Level): Expression {
    if (typeof level === "number") return number(level);
    return this.word(typeof level === "string" ? quoteText(level) : String(level).toUpperCase());
  }

  /** In parentheses, whether or not they are needed. */
  bracketed(e: Expression): Expression {
    return this.word(`(${this.print(e)})`);
  }

  word(text: string): Expression {
    if (!this.words.has(text)) this.words.set(text, input(this.texts.push(text) - 1));
    return this.words.get(text) as Expression;
  }

  print(e: Expression): string {
    return print(e, (k) => this.texts[k]);
  }
}
