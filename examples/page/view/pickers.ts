// The controls for the model. They show a choice, and report changes to it.

import {
  type Choice,
  CURVES,
  type Draft,
  hasSpline,
  isTyped,
  numbersIn,
  type Shape,
  type Variable,
  variableFor,
} from "../model/choice.js";
import { withTilde } from "../model/names.js";
import type { Header } from "../protocol.js";
import { byId, optionsFor } from "./dom.js";
import { columnOptions, VariableRow } from "./variables.js";

const form = byId("model");
const [shape, method, weights] = ["shape", "method", "weights"].map(byId<HTMLSelectElement>);
const [degree, period, start, separate, smoothed] = [
  "degree",
  "period",
  "start",
  "separate",
  "smoothed",
].map(byId<HTMLInputElement>);
const formula = byId<HTMLTextAreaElement>("formula");

byId("curves").append(...optionsFor(CURVES));
form.onsubmit = (event) => event.preventDefault();

export class Pickers {
  private readonly response: VariableRow;
  private readonly rows: VariableRow[] = [];
  private draft: Draft = { shape: "terms", formula: "", smoothed: false, start: "" };
  /** What the page last put in the formula's field. */
  private text = "";
  /** The last shape for which the page wrote the formula. Touching a column goes back to it. */
  private written: Shape = "line";

  constructor(
    private readonly header: Header,
    private choice: Choice,
    private readonly change: (part: Partial<Choice>) => void,
  ) {
    this.response = new VariableRow("y", "Response (y)", header, (y) => this.pickResponse(y));
    byId("response").replaceChildren(this.response.element);
    byId("predictors").replaceChildren();
    weights.replaceChildren(new Option("None", ""), ...columnOptions(header));
    this.showFormula("");

    byId("add").onclick = () => this.addPredictor();
    shape.onchange = () => {
      const next = shape.value as Shape;
      change(isTyped(next) ? { ...this.typed(), shape: next } : { shape: next });
    };
    degree.oninput = () => change({ degree: degree.valueAsNumber });
    period.onchange = () => change({ period: period.valueAsNumber });
    method.onchange = () => change({ method: method.value as Choice["method"] });
    weights.onchange = () => change({ weights: weights.value });
    separate.onchange = () => this.pick({ separate: separate.checked });
    smoothed.onchange = () => change({ smoothed: smoothed.checked });
    start.onchange = () => change({ start: start.value });
    formula.onchange = () => {
      if (formula.value !== this.text) change(this.typed());
    };
    formula.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      formula.dispatchEvent(new Event("change"));
    };
    this.show(choice);
  }

  static hide(): void {
    form.hidden = true;
  }

  show(choice: Choice): void {
    this.choice = choice;
    const { predictors } = choice;
    const typed = isTyped(choice.shape);
    if (typed) this.showFormula(choice.formula);
    else this.written = choice.shape;
    form.hidden = false;
    form.classList.toggle("typed", typed);

    this.response.show(choice.y);
    for (const row of this.rows.splice(predictors.length)) row.element.remove();
    predictors.forEach((own, k) =>
      (this.rows[k] ??= this.addRow(k)).show(own, predictors.length > 1),
    );
    shape.value = choice.shape;
    method.value = choice.method;
    weights.value = choice.weights;
    start.value = choice.start;
    byId("degree-value").textContent = degree.value = String(choice.degree);
    period.valueAsNumber = choice.period;
    [separate.checked, smoothed.checked] = [choice.separate, choice.smoothed];

    const numbers = numbersIn(choice).length;
    const visible = {
      add: predictors.length + 1 < this.header.names.length,
      "typed-note": typed,
      "separate-field": numbers > 0 && numbers < predictors.length,
      "degree-field": choice.shape === "polynomial" || choice.shape === "seasons",
      "period-field": choice.shape === "seasons",
      "start-field": choice.shape === "equation",
      "smoothed-field": choice.shape === "terms" && hasSpline(choice.formula),
    };
    for (const [id, shown] of Object.entries(visible)) byId(id).hidden = !shown;
  }

  /** It leaves alone what the visitor has begun to type. */
  showDraft(draft: Draft, dates: boolean): void {
    if (document.activeElement !== formula || formula.value === this.text)
      this.showFormula(draft.formula);
    this.draft = draft;
    byId("period-name").textContent = dates ? "Period, in days" : "Period";
  }

  private showFormula(text: string): void {
    formula.value = this.text = text;
  }

  private typed(): Partial<Choice> {
    return { ...(!isTyped(this.choice.shape) && this.draft), formula: withTilde(formula.value) };
  }

  private pick(part: Partial<Choice>): void {
    this.change({ shape: this.written, ...part });
  }

  /** A yes or no brings its method along, and takes it away again. */
  private pickResponse(y: Variable): void {
    const [was, is] = [this.choice.y, y].map(({ role }) => role === "category");
    this.pick({ y, ...(was !== is && { method: is ? "binomial" : "squares" }) });
  }

  private addPredictor(): void {
    const { y, predictors } = this.choice;
    const free = this.header.names.find((name) =>
      [y, ...predictors].every((own) => own.name !== name),
    );
    if (free === undefined) return;
    this.pick({ predictors: [...predictors, variableFor(free, this.header)] });
    this.rows[predictors.length].column.focus();
  }

  private addRow(k: number): VariableRow {
    const row = new VariableRow(
      `x${k + 1}`,
      k === 0 ? "Predictor (x)" : `Predictor ${k + 1}`,
      this.header,
      (variable) => this.pick({ predictors: this.choice.predictors.with(k, variable) }),
      () => {
        this.pick({ predictors: this.choice.predictors.toSpliced(k, 1) });
        this.rows[Math.min(k, this.rows.length - 1)].column.focus();
      },
    );
    byId("predictors").append(row.element);
    return row;
  }
}
