// A fit above its residuals.

import { type Column, type Fit, type ModelFrame, modelFrame } from "../index.js";
import { rangeOf } from "./axis.js";
import { type Axis, drawPanels, type Line, type Panel } from "./panel.js";
import { type Curves, curvesOf } from "./scene.js";
import { element, escape, FONT_SIZE, shorten, text, widthOf } from "./svg.js";

export interface PlotOptions {
  /** In pixels, from 280 to 4,000, and 640 by default. The height follows, and the text keeps its size. */
  readonly width?: number;
  /** Columns of numbers that are dates in milliseconds. A predictor that holds `Date`s or timestamps need not be listed. */
  readonly dates?: readonly string[];
  /** Rows without weight are left out. It may name a column. */
  readonly weights?: Column | string;
  /** The one output to draw, by name or zero-based position. By default, the first eight. */
  readonly output?: string | number;
  /** Of the confidence band, 0.95 by default. */
  readonly level?: number;
  /** For screen readers, in place of one made from the names. */
  readonly title?: string;
}

const OPTIONS = ["width", "dates", "weights", "output", "level", "title"];
const MAX_OUTPUTS = 8;

// Each has a contrast of at least 3 with both white and black, and the ink of 4.5.
const INK = "#767676";
const COLOURS = ["#3b87d0", "#e2571e", "#1f9e77", "#c860b0", "#a98a00", "#8a70e0"];

/**
 * The SVG text of a fit and its residuals. A model in one number or date, with at most one factor of up to six
 * levels, is drawn as curves through the points. Any other is drawn as observed against fitted values.
 *
 * @param data Those of a formula, or named columns, or `{ x, y }` if the fit had no names.
 */
export function plotFit(
  fit: Fit,
  data: Parameters<typeof modelFrame>[1],
  options: PlotOptions = {},
): string {
  const { width = 640, weights, level = 0.95, dates = [] } = checkOptions(options);
  const frame = modelFrame(fit, data, { weights });
  const outputs = outputsOf(fit, options.output);
  const rows = frame.fitted[outputs[0]].reduce((n, own) => n + Number(Number.isFinite(own)), 0);
  if (rows === 0) throw new RangeError("there is nothing to plot: no row has a fitted value");

  const model = curvesOf(
    fit,
    frame,
    { points: 2 * Math.round(width), levels: COLOURS.length },
    level,
  );
  const isDate = (name: string): boolean => dates.includes(name);
  const panels = outputs.flatMap((output) => panelsOf(fit, frame, model, output, width, isDate));
  const legend = drawLegend(model?.factor, width);
  const { markup, bottom: height } = drawPanels(panels, width, legend.bottom);

  const names = outputs.map((output) => fit.outputs[output]).join(", ");
  const title = options.title ?? `${names} against ${model?.name ?? "fitted values"}`;
  return element(
    "svg",
    {
      xmlns: "http://www.w3.org/2000/svg",
      class: "gramfit-plot",
      role: "img",
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      color: INK,
      fill: "currentColor",
      "font-family": "system-ui, sans-serif",
      "font-size": FONT_SIZE,
    },
    element("title", {}, escape(title)),
    element("desc", {}, escape(describe(panels, model, rows, level))),
    legend.markup,
    markup,
  );
}

function checkOptions(options: PlotOptions): PlotOptions {
  const { width = 640, level = 0.95, dates = [] } = options;
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key));
  if (unknown)
    throw new TypeError(`plotFit() has no option "${unknown}". It has ${OPTIONS.join(", ")}.`);
  if (!(typeof width === "number" && width >= 280 && width <= 4000))
    throw new RangeError(`width must be from 280 to 4000 pixels, got ${width}`);
  if (!(level > 0 && level < 1))
    throw new RangeError(`level must be between 0 and 1, got ${level}`);
  if (!Array.isArray(dates)) throw new TypeError("dates must be an array of names");
  return options;
}

function outputsOf({ outputs }: Fit, output: PlotOptions["output"]): number[] {
  if (output === undefined) return [...outputs.keys()].slice(0, MAX_OUTPUTS);
  const position = outputs.findIndex((name, k) => output === name || output === k);
  if (position >= 0) return [position];
  throw new RangeError(
    `output must be one of ${JSON.stringify(outputs)} or its position, got ${JSON.stringify(output)}`,
  );
}

function panelsOf(
  fit: Fit,
  frame: ModelFrame,
  model: Curves | null,
  output: number,
  width: number,
  isDate: (name: string) => boolean,
): [fit: Panel, residuals: Panel] {
  const [name, fitted] = [fit.outputs[output], frame.fitted[output]];
  const observed = frame.observed[output].map((own, row) =>
    Number.isNaN(fitted[row]) ? NaN : own,
  );
  const residuals = observed.map((own, row) => own - fitted[row]);
  const y: Axis = { title: name, range: rangeOf(observed, fitted), dates: isDate(name) };
  const x: Axis = model
    ? {
        title: model.name,
        range: rangeOf(model.x),
        dates: isDate(model.name) || frame.kindOf(model.name) === "date",
      }
    : { title: `fitted ${name}`, range: rangeOf(fitted), dates: y.dates };

  const colours = COLOURS.slice(0, model?.curves.length ?? 1);
  const [, accent] = COLOURS;
  const own = (all: Float64Array): Float64Array =>
    all.filter((_, at) => at % fit.outputs.length === output);
  const lines = model?.curves.map(({ x, values, lower, upper }, k): Line => ({
    colour: model.factor ? colours[k] : accent,
    x,
    y: own(values),
    band: lower && upper && [own(lower), own(upper)],
  })) ?? [{ colour: accent, x: x.range, y: x.range }];
  const points = { x: model?.x ?? fitted, groups: model?.factor?.codes, colours };
  const height = Math.round(Math.min(420, Math.max(200, 0.45 * width)));
  return [
    { x, y, height, points: { ...points, y: observed }, lines },
    {
      x,
      y: { title: "residual", range: rangeOf(residuals, [0]), dates: false },
      height: Math.round(0.45 * height),
      points: { ...points, y: residuals },
      lines: [{ colour: model?.factor ? "currentColor" : accent, x: x.range, y: [0, 0] }],
    },
  ];
}

function drawLegend(factor: Curves["factor"], width: number): { markup: string; bottom: number } {
  if (!factor) return { markup: "", bottom: 0 };
  const [LINE, KEY] = [18, 14];
  const heading = shorten(factor.name, width / 2);
  let [x, y] = [widthOf(heading) + KEY, LINE - 4];
  let markup = text(2, y, heading, { "font-weight": 600 });
  factor.levels.forEach((level, k) => {
    const label = shorten(String(level), width - 2 * KEY);
    if (x + KEY + widthOf(label) > width) [x, y] = [2, y + LINE];
    markup += element("circle", { cx: Math.round(x) + 5, cy: y - 4, r: 5, fill: COLOURS[k] });
    markup += text(x + KEY, y, label);
    x += widthOf(label) + 2 * KEY;
  });
  return { markup, bottom: y + 4 };
}

function describe(panels: Panel[], model: Curves | null, rows: number, level: number): string {
  const banded = panels[0].lines.some(
    ({ band }) => band && Array.from(band[0]).some(Number.isFinite),
  );
  const marks = !model
    ? "the line on which observed and fitted values are equal"
    : (model.factor ? `a fitted curve for each ${model.factor.name}` : "the fitted curve") +
      (banded ? ` and its ${Number((100 * level).toPrecision(10))}% confidence band` : "");
  const span = ({ title, range, dates }: Axis): string => {
    const shared = Math.log10(Math.abs(range[0] / (range[1] - range[0]))) || 0;
    const digits = Math.min(15, 4 + Math.max(0, Math.floor(shared)));
    const [low, high] = range.map(
      (end) =>
        (dates && new Date(end).toJSON()?.replace("T00:00:00.000Z", "")) ||
        Number(end.toPrecision(digits)),
    );
    return `${title} from ${low} to ${high}`;
  };
  const ranges = panels.map(({ x, y }, k) =>
    k % 2 === 0 ? `Across is ${span(x)}, and up is ${span(y)}.` : `Below is the ${span(y)}.`,
  );
  return [`${rows} ${rows === 1 ? "point" : "points"}, with ${marks}.`, ...ranges].join(" ");
}
