// A field for each predictor, to ask the model for one value.

import { date } from "../format.js";
import { DAY, type Profile } from "../model/profile.js";
import type { Point } from "../protocol.js";
import { byId, field, make } from "./dom.js";

const form = byId("point");
const output = byId("prediction");
form.onsubmit = (event) => event.preventDefault();

/** A category with more levels than this is typed, and not picked. */
const MAX_LISTED = 1000;

interface Entry {
  readonly control: HTMLInputElement | HTMLSelectElement;
  /** Undefined while it is empty or unfinished. */
  read(): unknown;
}

function entryFor({ kind, low, high, levels }: Profile, id: string): Entry {
  if (levels) {
    const labels = levels.map((level) => (kind === "date" ? date(Number(level)) : String(level)));
    const control =
      levels.length > MAX_LISTED
        ? make("input", { id, value: labels[0] })
        : make("select", { id }, ...labels.map((label) => new Option(label, label)));
    return { control, read: () => levels[labels.indexOf(control.value)] };
  }
  const middle = (low + high) / 2;
  const type = kind !== "date" ? "number" : high - low > 60 * DAY ? "date" : "datetime-local";
  const control = make("input", { id, type, step: type === "datetime-local" ? "1" : "any" });
  if (kind === "date") control.valueAsNumber = 1000 * Math.round(middle / 1000);
  else
    control.valueAsNumber = Number(
      middle.toFixed(Math.min(100, Math.max(0, 2 - Math.floor(Math.log10(high - low || 1))))),
    );
  return { control, read: () => (control.value ? control.valueAsNumber : undefined) };
}

let shown = "";
let entries: Entry[] = [];

/** What was typed stays for as long as the predictors do, so that models can be compared at one point. */
export function showPoint(
  predictors: readonly Profile[],
  predict: (point: Point) => Promise<string>,
): void {
  if (shown !== (shown = JSON.stringify(predictors))) {
    entries = predictors.map((own, k) => entryFor(own, `point-${k}`));
    form.replaceChildren(
      ...predictors.map(({ name }, k) => field(`At ${name}`, entries[k].control)),
    );
  }
  async function update(): Promise<void> {
    const values = entries.map((entry) => entry.read());
    output.textContent = values.includes(undefined)
      ? "Give a value for each predictor."
      : await predict(Object.fromEntries(predictors.map(({ name }, k) => [name, values[k]])));
  }
  output.textContent = "";
  form.oninput = update;
  void update();
}
