// What the pickers can say that makes no model, each with the nearest choice that does.

import { amount } from "../format.js";
import type { Header, Offer } from "../protocol.js";
import { type Choice, isCurve, numbersIn, type Variable, variableFor } from "./choice.js";
import { DAY, type Profile, profileOf } from "./profile.js";
import { Refusal } from "./refusal.js";

/** A column names its rows, and does not group them, if it has this many levels for each value. */
const UNIQUE = 0.9;

/** Hourly data for one whole period span a little less than it. */
const SLACK = 1.01;

/** The periods to suggest: in days for dates, and otherwise in steps such as quarters, days, months and hours. */
const PERIODS = { date: [1, 7], other: [4, 7, 12, 24] };

function asItIs(name: string, { y, predictors }: Choice): Offer {
  const plain = (own: Variable): Variable => (own.name === name ? { name, role: "number" } : own);
  return {
    label: `Use ${name} as it is`,
    choice: { y: plain(y), predictors: predictors.map(plain) },
  };
}

/** To leave out a predictor or, if it is the only one, to take another column. */
function without(k: number, { y, predictors }: Choice, header: Header): Offer[] {
  const { name } = predictors[k];
  if (predictors.length > 1)
    return [
      { label: `Remove the predictor ${name}`, choice: { predictors: predictors.toSpliced(k, 1) } },
    ];
  const other = [...header.numeric, ...header.names].find((own) => own !== name && own !== y.name);
  if (other === undefined) return [];
  return [
    {
      label: `Predict ${y.name} from ${other}`,
      choice: { predictors: [variableFor(other, header)] },
    },
  ];
}

function checkColumns(choice: Choice, header: Header, profiles: readonly Profile[]): void {
  const { y, predictors } = choice;
  predictors.forEach(({ name, role }, k) => {
    if ([y, ...predictors.slice(0, k)].some((own) => own.name === name))
      throw new Refusal(
        `${name} is chosen twice. Choose another column for one of them.`,
        without(k, choice, header),
      );
    const { distinct, values } = profileOf(name, profiles);
    if (role === "category" && distinct > UNIQUE * values)
      throw new Refusal(
        `${name} is different in nearly every row, so as a category it predicts nothing. Choose another column.`,
        header.numeric.includes(name) ? [asItIs(name, choice)] : without(k, choice, header),
      );
  });
  for (const { name, role } of [y, ...predictors])
    if (role === "log" && !(profileOf(name, profiles).low > 0))
      throw new Refusal(`${name} has values of zero or less, which have no logarithm.`, [
        asItIs(name, choice),
      ]);
}

/** Within less than one period, the seasons cannot be told from the trend. */
function checkPeriod(period: number, { name, kind, low, high }: Profile): void {
  if (!(period > 0)) throw new Refusal("Give a period above 0.");
  const dated = kind === "date";
  const span = (high - low) / (dated ? DAY : 1);
  if (period <= SLACK * span) return;
  const length = (own: number): string =>
    `${amount(own, 5)}${dated ? ` day${own === 1 ? "" : "s"}` : ""}`;
  throw new Refusal(
    `${name} spans only ${length(span)}, which is less than the period of ${length(period)}. Give the period after which the pattern repeats.`,
    PERIODS[dated ? "date" : "other"]
      .filter((own) => own <= span)
      .map((own) => ({ label: `Repeat every ${length(own)}`, choice: { period: own } })),
  );
}

export function checkPickers(choice: Choice, header: Header, profiles: readonly Profile[]): void {
  checkColumns(choice, header, profiles);
  const { predictors, shape, period } = choice;
  const [x] = numbersIn(choice);
  if (shape === "seasons" && x) checkPeriod(period, profileOf(x.name, profiles));
  if (isCurve(shape) && (predictors.length > 1 || !x))
    throw new Refusal("A ready-made curve takes one predictor, which holds numbers or dates.", [
      ...(x ? [{ label: `Use only ${x.name}`, choice: { predictors: [x] } }] : []),
      { label: "Use a straight line", choice: { shape: "line" } },
    ]);
}
