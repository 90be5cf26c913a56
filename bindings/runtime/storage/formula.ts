import type { JsonReader } from "../../core/json.js";
import { compileCurve } from "../../design/curves/formula.js";
import type { Design } from "../../design/design.js";
import { Frame } from "../../design/formula/frame.js";

/** A formula is stored as its text, and compiled again. Undefined if there is none. */
export function restoreFrame(saved: JsonReader): Frame | undefined {
  const pairs = <T>(key: string, read: (value: JsonReader) => T): [string, T][] =>
    saved
      .get(key)
      .list()
      .map((pair) => [pair.list(2)[0].text(), read(pair.list(2)[1])]);
  const frame = saved.optional(() => {
    const parameters = saved.get("parameters").optional((names) => names.texts()) ?? undefined;
    return new Frame(
      {
        text: saved.get("text").text(),
        selective: saved.get("selective").boolean(),
        kinds: pairs("kinds", (kind) => kind.choice(["number", "date", "string", "boolean"])),
        names: saved.get("names").optional((names) => names.texts()),
        learned: pairs("learned", (value) => value.number()),
        parameters,
      },
      parameters && compileCurve,
    );
  });
  return frame ?? undefined;
}

/** Refuses a restored design whose formula does not make its columns. */
export function checkFrame({
  specification: { frame },
  predictorNames,
  outputNames,
}: Design): void {
  if (!frame) return;
  const { predictors, responses } = frame.formula;
  const made = [...predictors, ...responses].map(({ name }) => name);
  if (
    frame.lowering.lessons.size > 0 ||
    String(made) !== String([...predictorNames, ...outputNames])
  )
    throw new RangeError(
      "the stored formula is damaged: it does not make the columns that were fitted",
    );
}
