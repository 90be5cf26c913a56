import { execFileSync } from "node:child_process";
import { correctDigits, range } from "../test/support/numbers.js";
import { root } from "../test/support/package.js";
import { median } from "./race.js";
import { describeMachine, printTable } from "./report.js";

const REPORT =
  "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))";

function measure(args) {
  const start = performance.now();
  const [result, kilobytes] = execFileSync(process.execPath, ["--import", REPORT, ...args], {
    cwd: root,
    encoding: "utf8",
  }).split("\n");
  const seconds = (performance.now() - start) / 1000;
  return { seconds, megabytes: kilobytes * 1.024e-3, ...JSON.parse(result) };
}

/** Runs Node with each list of arguments, in turns. Each prints a line of JSON. Speed is relative to the first. */
export function raceProcesses(title, solution, runs) {
  const rounds = range(3).map(() => Object.values(runs).map(measure));
  const seconds = (k) => median(rounds.map((round) => round[k].seconds));
  console.log(`${describeMachine()}\n`);
  printTable([
    [title, "seconds", "speed", "peak memory, MB", "correct digits"],
    ...Object.keys(runs).map((name, k) => {
      const { coefficients } = rounds[0][k];
      return [
        name,
        seconds(k).toFixed(1),
        `${((100 * seconds(0)) / seconds(k)).toFixed(0)}%`,
        Math.max(...rounds.map((round) => round[k].megabytes)).toFixed(0),
        coefficients ? correctDigits(coefficients, solution).toFixed(1) : "",
      ];
    }),
  ]);
}
