// Names and cells come from the visitor's file, so they go into the page only as text.

export const byId = <T extends HTMLElement = HTMLElement>(id: string): T =>
  document.getElementById(id) as T;

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const button = (label: string, onclick: () => unknown): HTMLButtonElement =>
  make("button", { type: "button", onclick }, label);

export const optionsFor = (labels: Readonly<Record<string, string>>): HTMLOptionElement[] =>
  Object.entries(labels).map(([value, label]) => new Option(label, value));

/** A control below its label. */
export const field = (label: string, control: HTMLElement): HTMLElement =>
  make("div", {}, make("label", { htmlFor: control.id }, label), control);

/** Narrow screens lay the cells out as cards, which would cost them their roles if those were not stated. */
export function fillTable(
  table: HTMLElement,
  head: readonly string[],
  rows: readonly (readonly string[])[],
): void {
  const line = (cells: HTMLElement[]): HTMLElement => make("tr", { role: "row" }, ...cells);
  const cell = (text: string, k: number): HTMLElement => {
    if (k === 0) return make("th", { role: "rowheader", scope: "row" }, text);
    const own = make("td", { role: "cell", className: text.length > 12 ? "wide" : "" }, text);
    own.dataset.label = head[k];
    return own;
  };
  table.role = "table";
  table.replaceChildren(
    make(
      "thead",
      {},
      line(head.map((text) => make("th", { role: "columnheader", scope: "col" }, text))),
    ),
    make("tbody", {}, ...rows.map((row) => line(row.map(cell)))),
  );
}
