// One frame of a plot: its axes, and the marks within them.

import { padded, type Range, scale, type Ticks, ticksOf } from "./axis.js";
import { drawCloud } from "./cloud.js";
import { band, line, type Point } from "./lines.js";
import { element, FONT_SIZE, path, round, shorten, text, widthOf } from "./svg.js";

export interface Axis {
  readonly title: string;
  readonly range: Range;
  readonly dates: boolean;
}

export interface Line {
  readonly colour: string;
  readonly x: ArrayLike<number>;
  readonly y: ArrayLike<number>;
  readonly band?: readonly [lower: ArrayLike<number>, upper: ArrayLike<number>];
}

export interface Panel {
  readonly x: Axis;
  readonly y: Axis;
  /** Of the area within the axes. */
  readonly height: number;
  readonly points: {
    readonly x: Float64Array;
    readonly y: Float64Array;
    readonly groups?: Uint8Array;
    readonly colours: readonly string[];
  };
  readonly lines: readonly Line[];
}

/** Room for the title of y, for the ticks and title of x, and at the right. */
const [ABOVE, BELOW, RIGHT] = [24, 38, 8];
const GAP = 6;

/** Draws panels below one another, with their axes in line. */
export function drawPanels(
  panels: readonly Panel[],
  width: number,
  top: number,
): { markup: string; bottom: number } {
  const ticks = panels.map(({ y, height }) =>
    ticksOf(padded(y.range), Math.max(3, height / 45), y.dates),
  );
  const left = Math.ceil(
    Math.max(0, ...ticks.flatMap(({ labels }) => labels.map(widthOf))) + GAP + 2,
  );
  let [markup, bottom] = ["", top];
  panels.forEach((panel, k) => {
    const transform = `translate(${left} ${bottom + ABOVE})`;
    const inner = width - left - RIGHT;
    markup += element(
      "g",
      { transform },
      drawAxes(panel, ticks[k], left, inner),
      drawMarks(panel, inner),
    );
    bottom += ABOVE + panel.height + BELOW;
  });
  return { markup, bottom };
}

/** Every tick, or every second and so on, as their labels have room. */
function horizontalTicks({ range, dates }: Axis, width: number): Ticks {
  const whole = padded(range);
  const across = scale(whole, 0, width);
  const fits = ({ values, labels }: Ticks): boolean =>
    values.every(
      (value, k) =>
        k === 0 ||
        across(value) - across(values[k - 1]) > widthOf(labels[k] + labels[k - 1]) / 2 + 2 * GAP,
    );
  const all = ticksOf(whole, Math.max(4, Math.round(width / 80)), dates);
  for (let stride = 1; ; stride++) {
    const thin = <T>(list: T[]): T[] => list.filter((_, k) => k % stride === 0);
    const ticks = { ...all, values: thin(all.values), labels: thin(all.labels) };
    if (fits(ticks)) return ticks;
  }
}

function drawAxes({ x, y, height }: Panel, yTicks: Ticks, left: number, width: number): string {
  const xTicks = horizontalTicks(x, width);
  const columns = xTicks.values.map(scale(padded(x.range), 0, width)).map(round);
  const rows = yTicks.values.map(scale(padded(y.range), height, 0)).map(round);
  const title = ({ title }: Axis, { note }: Ticks): string => {
    const ending = note && ` (${note})`;
    return shorten(title, width - widthOf(ending)) + ending;
  };
  const grid = [
    ...columns.map((at) => `M${at} 0v${height}`),
    ...rows.map((at) => `M0 ${at}h${width}`),
  ];
  const inside = (at: number, label: string): number =>
    Math.max(widthOf(label) / 2 - left, Math.min(at, width + RIGHT - widthOf(label) / 2));
  return [
    path(grid.join(""), { stroke: "currentColor", "stroke-opacity": 0.2 }),
    path(`M0 0v${height}h${width}`, { stroke: "currentColor", fill: "none" }),
    element(
      "g",
      { "text-anchor": "middle" },
      ...xTicks.labels.map((label, k) => text(inside(columns[k], label), height + 16, label)),
      text(width / 2, height + BELOW - 5, title(x, xTicks), { "font-weight": 600 }),
    ),
    element(
      "g",
      { "text-anchor": "end" },
      ...yTicks.labels.map((label, k) => text(-GAP, rows[k] + FONT_SIZE / 3, label)),
    ),
    text(2 - left, -10, title(y, yTicks), { "font-weight": 600 }),
  ].join("");
}

function drawMarks({ x, y, height, points, lines }: Panel, width: number): string {
  const [across, down] = [scale(padded(x.range), 0, width), scale(padded(y.range), height, 0)];
  // Renderers fail on a point that is very far outside.
  const place = (xs: ArrayLike<number>, ys: ArrayLike<number>): Point[] =>
    Array.from(xs, (own, k) => [across(own), Math.max(-1e4, Math.min(1e4, down(ys[k])))]);
  const cloud = {
    rows: points.x.length,
    x: (row: number) => across(points.x[row]),
    y: (row: number) => down(points.y[row]),
    group: (row: number) => points.groups?.[row] ?? 0,
  };
  // An inner svg clips without an id, which another plot in the same page could share.
  return element(
    "svg",
    { width, height, fill: "none" },
    drawCloud(cloud, points.colours, width, height),
    ...lines.map(({ x, band: bounds, colour }) =>
      path(bounds ? band(place(x, bounds[0]), place(x, bounds[1])) : "", {
        fill: colour,
        "fill-opacity": 0.25,
      }),
    ),
    ...lines.map(({ x, y, colour }) =>
      path(line(place(x, y)), { stroke: colour, "stroke-width": 2, "stroke-linejoin": "round" }),
    ),
  );
}
