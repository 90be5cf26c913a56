import { Model, type Recipe } from "../ready-made.js";
import { agreeing, givenOr } from "./arguments.js";
import { waveAt, waves } from "./periodogram.js";
import { isNearZero, standardize } from "./points.js";

const TURN = 2 * Math.PI;

/** The same angle in (−π, π]. */
const wrapped = (angle: number): number => angle - TURN * Math.ceil(angle / TURN - 0.5);

const recipe: Recipe = {
  expression: "amplitude * sin(2 * pi * (x - x0) / period + phase) + offset",
  parameters: ["amplitude", "period", "phase", "offset", "x0"],
  origin: "x0",
  *starts(data, given, { lower, upper }) {
    const points = standardize(data, true);
    const { least, span, level, size } = points;
    const x0 = givenOr(given[4], isNearZero(points) ? 0 : least);
    const [slowest, fastest] = [upper[1], lower[1]].map((period) => span / Math.max(period, 0));
    const found = Number.isNaN(given[1])
      ? waves(points, slowest, fastest)
      : [waveAt(points, span / given[1])];
    for (const { frequency, cosine, sine, intercept } of found) {
      const phase = wrapped(Math.atan2(cosine, sine) + TURN * frequency * ((x0 - least) / span));
      yield agreeing(given, [
        size * Math.hypot(cosine, sine),
        span / frequency,
        phase,
        level + size * intercept,
        x0,
      ]);
    }
  },
  canonical([amplitude, period, phase, offset, x0]) {
    // sin(−θ + φ) = sin(θ + π − φ), and −sin θ = sin(θ + π).
    if (period < 0) phase = Math.PI - phase;
    if (amplitude < 0) phase += Math.PI;
    return [Math.abs(amplitude), Math.abs(period), wrapped(phase), offset, x0];
  },
};

let model: Model | undefined;

/**
 * A wave of unknown period: `amplitude * sin(2 * pi * (x - x0) / period + phase) + offset`, with the amplitude and
 * the period positive and the phase in (−π, π]. `x0` is not fitted. It is 0 if that is near the data, and otherwise
 * the least x. `start: { x0 }` chooses it.
 */
export function sinusoid(): Model {
  return (model ??= new Model(recipe));
}
