// Any number of points, in a size that depends only on the area that they cover.

import { element, path, round } from "./svg.js";

export interface Cloud {
  readonly rows: number;
  /** In pixels. A point is left out if either is NaN. */
  x(row: number): number;
  y(row: number): number;
  /** The position of a point's colour. */
  group(row: number): number;
}

const MAX_DOTS = 2000;

export function drawCloud(
  cloud: Cloud,
  colours: readonly string[],
  width: number,
  height: number,
): string {
  if (cloud.rows > MAX_DOTS) return drawDensity(cloud, colours, width, height);
  // A path does not darken where it covers itself, so the points are dealt out among a few.
  const layers = colours.map(() => ["", "", ""]);
  for (let row = 0; row < cloud.rows; row++) {
    const [x, y] = [cloud.x(row), cloud.y(row)];
    if (Number.isFinite(x + y)) layers[cloud.group(row)][row % 3] += dot(x, y);
  }
  return drawDots(layers, colours, cloud.rows > 300 ? 3.5 : 5.5, 0.65);
}

const dot = (x: number, y: number): string => `M${round(x)} ${round(y)}h.01`;

const drawDots = (
  layers: string[][],
  colours: readonly string[],
  diameter: number,
  opacity: number,
): string =>
  element(
    "g",
    { "stroke-linecap": "round", "stroke-width": diameter, "stroke-opacity": opacity },
    ...layers.flatMap((own, group) => own.map((d) => path(d, { stroke: colours[group] }))),
  );

/** The side of a cell, in pixels. */
const CELL = 3;
const OPACITIES = [0.35, 0.5, 0.65, 0.8, 0.95];

/** Cells in the colour of their largest group, shaded by the logarithm of their count. One that lies alone is a dot. */
function drawDensity(
  cloud: Cloud,
  colours: readonly string[],
  width: number,
  height: number,
): string {
  const [across, down] = [Math.ceil(width / CELL) + 1, Math.ceil(height / CELL) + 1];
  const groups = colours.length;
  const [counts, totals] = [
    new Uint32Array(across * down * groups),
    new Uint32Array(across * down),
  ];
  let most = 1;
  for (let row = 0; row < cloud.rows; row++) {
    const cell = Math.floor(cloud.y(row) / CELL) * across + Math.floor(cloud.x(row) / CELL);
    if (!Number.isFinite(cell)) continue;
    counts[cell * groups + cloud.group(row)]++;
    most = Math.max(most, ++totals[cell]);
  }
  const groupOf = (cell: number): number => {
    const own = counts.subarray(cell * groups, (cell + 1) * groups);
    return own.indexOf(Math.max(...own));
  };
  const shadeOf = (cell: number): number =>
    Math.floor((OPACITIES.length * Math.log(totals[cell])) / Math.log(Math.max(most, 8) + 1));
  const around = [-across, 0, across].flatMap((line) => [line - 1, line, line + 1]);
  const isAlone = (cell: number): boolean => around.filter((by) => totals[cell + by]).length === 1;

  const dots = colours.map(() => [""]);
  const pens = colours.map(() => OPACITIES.map(() => ({ d: "", column: 0, line: 0 })));
  for (let cell = 0, length; cell < totals.length; cell += length) {
    length = 1;
    if (totals[cell] === 0) continue;
    const [column, line, group, shade] = [
      cell % across,
      Math.floor(cell / across),
      groupOf(cell),
      shadeOf(cell),
    ];
    if (isAlone(cell)) {
      dots[group][0] += dot((column + 0.5) * CELL, (line + 0.5) * CELL);
      continue;
    }
    const isAlike = (next: number): boolean => shadeOf(next) === shade && groupOf(next) === group;
    while (column + length < across && isAlike(cell + length)) length++;
    const pen = pens[group][shade];
    pen.d += `m${column - pen.column} ${line - pen.line}h${length}`;
    [pen.column, pen.line] = [column + length, line];
  }
  const runs = pens.flatMap((own, group) =>
    own.map(({ d }, shade) =>
      path(d, { stroke: colours[group], "stroke-opacity": OPACITIES[shade] }),
    ),
  );
  const cells = { transform: `scale(${CELL}) translate(0 .5)`, "shape-rendering": "crispEdges" };
  // The curve of a group has the colour of its cells, and must show against them.
  const opacity = groups > 1 ? 0.5 : 1;
  return element("g", { ...cells, opacity }, ...runs) + drawDots(dots, colours, 4, 0.8);
}
