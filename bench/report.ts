import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import esbuild from "esbuild";
import { format, resolveConfig } from "prettier";
import type { Case, Size } from "./contest.js";
import type { Progress, Standing } from "./race.js";

/** One entry at one size beside one peer. */
export interface Row {
  name: string;
  size: string;
  peer: string;
  /** Our speed over the peer's. If one of us was stopped, it is a bound. */
  ratio?: number;
  cells: string[];
  /** Whether the peer is a simpler call of ours, and whether there is a goal beside it. */
  baseline?: boolean;
  aimed?: boolean;
  capped?: boolean;
  absent?: boolean;
  failed?: boolean;
}

const HEADER = ["job", "size", "peer", "ratio", "goal", "time", "peer's", "spread", "digits"];

const short = (value: number): string => String(Number(value.toPrecision(value < 1 ? 2 : 3)));
const quantile = (values: number[], p: number): number =>
  values.toSorted((a, b) => a - b)[Math.round(p * (values.length - 1))];
const duration = (seconds: number): string =>
  seconds < 1e-3
    ? `${short(1e6 * seconds)} µs`
    : seconds < 1
      ? `${short(1e3 * seconds)} ms`
      : `${short(seconds)} s`;

export function label({ unit }: Case, [n, m]: Size): string {
  if (unit) return `${n} ${unit}`;
  const rows = n >= 1e4 && n % 1e4 === 0 ? n.toExponential().replace("+", "") : n;
  return m ? `${rows} × ${m}` : `${rows}`;
}

/** There is no progress if the job failed. */
export function rowsOf(
  entry: Case,
  shape: Size,
  progress: Progress | undefined,
  cap: number,
): Row[] {
  const [name, size] = [entry.name, label(entry, shape)];
  if (!progress) return [{ name, size, peer: "", ratio: 0, cells: ["FAILED"], failed: true }];
  const { standings, running } = progress;
  const [ours, ...peers] = standings;
  const stopped = (who: Standing): boolean =>
    standings.indexOf(who) === running && who.seconds.length === 0;
  const median = (who: Standing): number => (stopped(who) ? cap : quantile(who.seconds, 0.5));
  const spread = ({ seconds }: Standing): number =>
    (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / quantile(seconds, 0.5);
  const time = (who: Standing): string => {
    if (stopped(who)) return `> ${cap} s`;
    if (who.seconds.length === 0) return "skipped";
    return duration(median(who)) + (who.megabytes ? `, ${who.megabytes.toFixed(0)} MB` : "");
  };
  return peers.map((peer, k) => {
    const ratio = median(peer) / median(ours) || undefined;
    const goal = k === 0 ? shape[2] : undefined;
    const repeated = [ours, peer].filter((who) => who.seconds.length > 1);
    const cells = [
      ratio ? (stopped(ours) ? "< " : stopped(peer) ? "> " : "") + short(ratio) : "",
      [goal && short(goal), entry.aim].filter(Boolean).join(", "),
      time(ours),
      time(peer),
      repeated.length > 0 ? `${(100 * Math.max(...repeated.map(spread))).toFixed(0)}%` : "",
      (peer.digits?.toFixed(1) ?? "") + (peer.disagrees ? " DISAGREE" : ""),
    ];
    return {
      name,
      size,
      peer: peer.name,
      ratio,
      cells,
      baseline: peer.baseline,
      aimed: goal !== undefined,
      capped: stopped(ours),
      absent: peer.absent,
      failed: peer.disagrees,
    };
  });
}

/** An aligned Markdown table whose first `left` columns are text. The first row is the header. */
export function markdown([header, ...rows]: string[][], left: number): Promise<string> {
  const rule = header.map((_, k) => (k < left ? "-" : "-:"));
  const lines = [header, rule, ...rows].map(
    (cells) => `|${header.map((_, k) => cells[k] ?? "").join("|")}|`,
  );
  return format(lines.join("\n"), { parser: "markdown" });
}

export const table = (rows: Row[]): Promise<string> =>
  markdown([HEADER, ...rows.map(({ name, size, peer, cells }) => [name, size, peer, ...cells])], 3);

/** For each job and size, the row of the fastest other tool. The rows come worst first. */
const hardest = (rows: Row[]): Row[] =>
  rows.filter(
    (row) =>
      row ===
      rows.find(({ name, size, baseline }) => !baseline && name === row.name && size === row.size),
  );

/** A line for each job, worst first, with a dot for each size on a logarithmic axis. */
export function chart(rows: Row[]): string {
  const timed = hardest(rows).flatMap(({ ratio, ...row }) => (ratio ? [{ ...row, ratio }] : []));
  const lines = [...new Set(timed.map(({ name }) => name))];
  const x = (ratio: number): number =>
    Math.round(450 + 190 * Math.log10(Math.min(100, Math.max(0.1, ratio))));
  const y = (line: number): number => 56 + 16 * line;
  const size = `width="860" height="${y(lines.length)}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`,
    `<rect ${size} fill="white"/>`,
    `<text x="${x(0.1)}" y="16" font-weight="bold">Times the speed of the fastest other tool, at each size. A ring is an upper bound.</text>`,
    ...[0.1, 0.3, 1, 3, 10, 30, 100].flatMap((tick) => [
      `<path d="M${x(tick)} 44V${y(lines.length) - 8}" stroke="${tick === 1 ? "#333" : "#ddd"}"/>`,
      `<text x="${x(tick)}" y="38" text-anchor="middle">${tick}</text>`,
    ]),
    ...lines.flatMap((line, k) => [
      `<path d="M${x(0.1)} ${y(k)}H${x(100)}" stroke="#eee"/>`,
      `<text x="${x(0.1) - 12}" y="${y(k) + 4}" text-anchor="end">${line}</text>`,
    ]),
    ...timed.map((row) => {
      const colour = row.ratio < 1 ? "#c2410c" : "#0b6bcb";
      return `<circle cx="${x(row.ratio)}" cy="${y(lines.indexOf(row.name))}" r="4" stroke="${colour}" fill="${row.capped ? "white" : colour}"/>`;
    }),
    "</svg>\n",
  ].join("\n");
}

async function bundleKilobytes(entry: string): Promise<string> {
  const { outputFiles } = await esbuild.build({
    stdin: { contents: `export { fit } from "${entry}";`, resolveDir: "." },
    ...{ bundle: true, minify: true, format: "esm", write: false },
  });
  return (gzipSync(outputFiles[0].contents).length / 1000).toFixed(0);
}

/** Fills what lies between `<!-- NAME -->` and `<!-- /NAME -->`. */
export async function rewriteDocs(rows: Row[], machine: string): Promise<void> {
  const filepath = "docs/performance.md";
  const [full, lean] = await Promise.all(["gramfit", "gramfit/lean"].map(bundleKilobytes));
  const dense = rows
    .filter(({ name }) => name === "dense")
    .sort((a, b) => a.peer.localeCompare(b.peer));
  const shown = [...hardest(rows), ...rows.filter(({ aimed, baseline }) => aimed && !baseline)];
  const parts = {
    machine,
    dense: await table(dense),
    rest: await table(rows.filter((row) => shown.includes(row) && !dense.includes(row))),
    baselines: await table(rows.filter(({ baseline }) => baseline)),
    bundle: `A bundle of \`fit\` alone, minified by esbuild, is ${full} kB gzipped, or ${lean} kB from \`gramfit/lean\`.`,
  };
  let text = readFileSync(filepath, "utf8");
  for (const [name, part] of Object.entries(parts))
    text = text.replace(
      new RegExp(`(?<=<!-- ${name} -->).*(?=<!-- /${name} -->)`, "s"),
      () => `\n\n${part}\n\n`,
    );
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
  writeFileSync("docs/speed.svg", chart(rows));
}
