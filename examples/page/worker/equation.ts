// The model as text: with its numbers, and for a ready-made curve with its parameters.

import { equation } from "gramfit";
import { timeUnit } from "gramfit/present";
import { type Draft, isCurve } from "../model/choice.js";
import { spell } from "../model/model.js";
import { NAME, NUMBER, quoteName, STRING, unquoteName } from "../model/names.js";
import type { Profile } from "../model/profile.js";
import { READY_MADE, type Study } from "./fitting.js";

const OPENING = String.raw`(?<=^|[ (]|(?:^|[ (])-)`;
const SHIFTED = String.raw`(${NAME})|\((${NAME}) [-+] ${NUMBER}\)`;

/** A number that opens a product, times a power of a name, which may be shifted. Other names and strings are passed over. */
const SLOPE = new RegExp(
  String.raw`${OPENING}(${NUMBER})\*(${SHIFTED})(\^\d+)?(?=$|[ )*,])|${STRING}|${NAME}`,
  "gu",
);

/** `5e-11*date` becomes `1.58*(date/31557600000)`, which has the same value and shows the slope for a year. */
function inHumanUnits(text: string, dates: readonly Profile[]): string {
  return text.replace(SLOPE, (whole, factor, base, plain, shifted, power = "") => {
    const column = factor && dates.find(({ name }) => name === unquoteName(plain ?? shifted));
    if (!column) return whole;
    const { milliseconds } = timeUnit(column.high - column.low);
    return `${Number(factor) * milliseconds ** Number(power.slice(1) || 1)}*(${base}/${milliseconds})${power}`;
  });
}

export function writeEquation({ fit, profiles }: Study): { text: string | null; notes: string[] } {
  const dates = profiles.filter(({ kind }) => kind === "date");
  let right: string;
  try {
    right = inHumanUnits(equation(fit), dates);
  } catch (error) {
    if (error instanceof RangeError) return { text: null, notes: [] };
    throw error;
  }
  const notes = dates.map(({ name, low, high }) => {
    const unit = timeUnit(high - low);
    const scaled = right.includes(`/${unit.milliseconds}`);
    return `${name} counts milliseconds since 1970${scaled ? `, and ${unit.milliseconds} of them make one ${unit.name}` : ""}.`;
  });
  if (right.includes(" == ")) notes.push("A comparison is 1 where it holds, and otherwise 0.");
  if (right.includes("ifelse("))
    notes.push("ifelse(test, a, b) is a where the test holds, and otherwise b.");
  const [output] = fit.outputs;
  const left = profiles.some(({ name }) => name === output) ? quoteName(output) : output;
  return { text: `${left} = ${right}`, notes };
}

/** It starts from the estimates, so the visitor can change it a little and fit again. */
export function draftOf({ fit, model, choice, profiles }: Study): Draft | undefined {
  if (!isCurve(model.kind)) return undefined;
  const values = new Map(fit.terms.map((name, k) => [name, fit.coefficients[k]]));
  const origin = values.get("x0");
  values.delete("x0");
  const unused = (name: string): string =>
    profiles.some((own) => own.name === name) ? unused(`${name}_`) : name;
  const x = spell(choice.predictors[0]);
  const right = READY_MADE[model.kind].expression
    .replace(origin === 0 ? "(x - x0)" : origin === 1 ? "(x / x0)" : "x", (own) =>
      own.replace(/\(.*/, "x"),
    )
    .replace(/[a-z]\w*/g, (name) =>
      name === "x" ? x : name === "x0" ? String(origin) : values.has(name) ? unused(name) : name,
    );
  const start = [...values]
    .map(([name, value]) => `${unused(name)} = ${Number(value.toPrecision(10))}`)
    .join(", ");
  return {
    shape: "equation",
    formula: `${model.formula.slice(0, -x.length)}${right}`,
    start,
    smoothed: false,
  };
}
