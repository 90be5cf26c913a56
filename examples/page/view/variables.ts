// A row of controls for one variable: its column, and what to take it as.

import { type Variable, variableFor } from "../model/choice.js";
import type { Header } from "../protocol.js";
import { button, make, optionsFor } from "./dom.js";

const ROLES = { number: "as it is", log: "logarithm", category: "category" };

/** Every column is offered, so that one which was taken for words can be asked for as numbers, and say why it is not. */
export function columnOptions({ names, numeric }: Header): HTMLElement[] {
  const numbers = new Set(numeric);
  return Object.entries({
    "Numbers and dates": numeric,
    Words: names.filter((name) => !numbers.has(name)),
  })
    .filter(([, own]) => own.length > 0)
    .map(([label, own]) =>
      make("optgroup", { label }, ...own.map((name) => new Option(name, name))),
    );
}

export class VariableRow {
  readonly element: HTMLElement;
  readonly column: HTMLSelectElement;
  private readonly role: HTMLSelectElement;
  private readonly remover: HTMLElement[];

  /** @param remove Absent for the response. */
  constructor(
    id: string,
    label: string,
    header: Header,
    change: (variable: Variable) => void,
    remove?: () => void,
  ) {
    this.column = make("select", { id }, ...columnOptions(header));
    this.column.onchange = () => change(variableFor(this.column.value, header));
    this.role = make(
      "select",
      { ariaLabel: `How to take ${label}` },
      ...optionsFor(remove ? ROLES : { ...ROLES, category: "yes or no" }),
    );
    this.role.onchange = () =>
      change({ name: this.column.value, role: this.role.value as Variable["role"] });
    this.remover = remove
      ? [Object.assign(button("×", remove), { ariaLabel: `Remove ${label}` })]
      : [];
    this.element = make(
      "div",
      { className: "variable" },
      make("label", { htmlFor: id }, label),
      make("div", { className: "row" }, this.column, this.role, ...this.remover),
    );
  }

  show({ name, role }: Variable, removable = false): void {
    this.column.value = name;
    this.role.value = role;
    for (const remover of this.remover) remover.hidden = !removable;
  }
}
