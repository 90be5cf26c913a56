import * as Plot from "@observablehq/plot";
import type { Bin, Choice, Cloud, Result } from "./protocol.js";

const [POINTS, FIT] = ["#0b6bcb", "#d9480f"];

function marksFor({ bins, cell }: Cloud): Plot.Markish {
  if (!cell)
    return Plot.dot(bins, {
      x: "x",
      y: "y",
      r: bins.length > 300 ? 1.5 : 2.5,
      fill: POINTS,
      fillOpacity: 0.6,
    });
  const most = Math.max(...bins.map(({ count }) => count));
  return Plot.rect(bins, {
    x1: "x",
    y1: "y",
    x2: ({ x }: Bin) => x + cell.width,
    y2: ({ y }: Bin) => y + cell.height,
    fill: POINTS,
    fillOpacity: { value: ({ count }: Bin) => 0.15 + 0.7 * Math.sqrt(count / most), scale: null },
    shapeRendering: "crispEdges",
  });
}

function draw(
  holder: HTMLElement,
  dates: boolean,
  [x, y]: string[],
  height: number,
  marks: Plot.Markish[],
): void {
  const width = holder.clientWidth;
  // Years and counts read better without a comma, and very large or small numbers with an exponent.
  const tickFormat = (value: number): string =>
    value !== 0 && Math.abs(Math.log10(Math.abs(value))) > 5.5
      ? value.toExponential()
      : String(value);
  holder.replaceChildren(
    Plot.plot({
      width,
      height: Math.min(height, 0.7 * width),
      marginLeft: 56,
      marginBottom: 36,
      ariaLabel: `${y} against ${x}`,
      style: { fontSize: "11px" },
      x: { label: x, ...(dates ? { type: "utc" } : { tickFormat }) },
      y: { label: y, grid: true, nice: true, tickFormat },
      marks,
    }),
  );
}

export function drawPlots(
  holders: { curve: HTMLElement; residuals: HTMLElement },
  { x, y }: Choice,
  result: Result,
): void {
  draw(holders.curve, result.dates, [x, y], 330, [
    marksFor(result.data),
    Plot.areaY(result.curve, { x: "x", y1: "lower", y2: "upper", fill: FIT, fillOpacity: 0.25 }),
    Plot.line(result.curve, { x: "x", y: "y", stroke: FIT, strokeWidth: 1.5 }),
  ]);
  draw(holders.residuals, result.dates, [x, "residual"], 170, [
    marksFor(result.residuals),
    Plot.ruleY([0], { stroke: FIT }),
  ]);
}
