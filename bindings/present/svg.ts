// SVG as text.

type Attributes = Readonly<Record<string, string | number>>;

/** Any text, such that it stays text in XML and in HTML. XML has no way to write most control characters. */
export const escape = (text: string): string =>
  text
    .replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** A tenth of a pixel is finer than any screen. */
export const round = (pixels: number): number => Math.round(10 * pixels) / 10;

/** @param children Markup, in which any text is escaped already. */
export function element(name: string, attributes: Attributes, ...children: string[]): string {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === "number" ? value : escape(value)}"`,
  );
  const start = name + pairs.join("");
  return children.length > 0 ? `<${start}>${children.join("")}</${name}>` : `<${start}/>`;
}

export const text = (x: number, y: number, content: string, attributes?: Attributes): string =>
  element("text", { x: round(x), y: round(y), ...attributes }, escape(content));

export const path = (d: string, attributes: Attributes): string =>
  d && element("path", { d, ...attributes });

export const FONT_SIZE = 12;

/** No font can be measured without a DOM. This is a digit of a wide one, and two for an ideograph. */
export const widthOf = (label: string): number =>
  0.62 * FONT_SIZE * label.replace(/[\u2E80-\u{10FFFF}]/gu, "00").length;

export function shorten(label: string, width: number): string {
  if (widthOf(label) <= width) return label;
  const characters = [...label.slice(0, width)];
  while (characters.length > 0 && widthOf(`${characters.join("")}…`) > width) characters.pop();
  return `${characters.join("")}…`;
}
