// The start of a sinusoid: the least-squares periodogram with a floating mean. Frequencies are in cycles per span.

import { best, NEGLIGIBLE } from "./candidates.js";
import { climb } from "./climb.js";
import { type Complex, FourierSums } from "./fourier-sums.js";
import type { Points } from "./points.js";

/** A peak of the periodogram is about one cycle wide. Few points make it less regular, and can afford a finer grid. */
const stepFor = (n: number): number => (n <= 256 ? 1 / 8 : 1 / 4);

/** Slower waves than this are scored exactly, since their sines and cosines are nearly collinear with a constant. */
const FEW_CYCLES = 1.5;

/** Points that nearly coincide would otherwise put the pseudo-Nyquist limit out of reach. */
const MAX_CYCLES_PER_POINT = 32;

/** Wider bands would not stay in the cache. */
const MAX_BAND = 2 ** 15;

/** A band whose classical periodogram stays below this share of an earlier one's is passed over. */
const QUIET = 1 / 4;

/** Added to the variances, so that the error of fast sums cannot make a peak where they vanish. */
const RIDGE = 2e-3;

/** Peaks are refined if the grid shows them at this share of the highest, and no more than so many. */
const [CONTENDER, MAX_CONTENDERS] = [0.8, 24];

/** Aliases that explain the same to this share are equally good. */
const TIE = 1e-6;

/** A wave that explains less than this share of the best is no substitute for it, but a sidelobe or noise. */
const SUBSTITUTE = 0.5;

const ITERATIONS = 12;
const MAX_STARTS = 6;

/** v ≈ intercept + cosine·cos(2π·frequency·u) + sine·sin(2π·frequency·u) */
export interface Wave {
  readonly explained: number;
  readonly frequency: number;
  readonly cosine: number;
  readonly sine: number;
  readonly intercept: number;
}

/** From the weighted means of cos θ and sin θ, of the same times v, and of cos 2θ and sin 2θ. */
function waveFrom(
  frequency: number,
  c: number,
  s: number,
  vc: number,
  vs: number,
  c2: number,
  s2: number,
  ridge: number,
): Wave {
  const cc = (1 + c2) / 2 - c * c + ridge;
  const ss = (1 - c2) / 2 - s * s + ridge;
  const cs = s2 / 2 - c * s;
  const determinant = cc * ss - cs * cs;
  const cosine = determinant > 0 ? (vc * ss - vs * cs) / determinant : 0;
  const sine = determinant > 0 ? (vs * cc - vc * cs) / determinant : 0;
  return {
    explained: Math.max(cosine * vc + sine * vs, 0),
    frequency,
    cosine,
    sine,
    intercept: -cosine * c - sine * s,
  };
}

/** The best wave of one frequency. */
export function waveAt({ u, v, w }: Points, frequency: number): Wave {
  let [c, s, vc, vs, c2, s2] = [0, 0, 0, 0, 0, 0];
  for (let i = 0; i < u.length; i++) {
    const cycles = frequency * u[i];
    const angle = 2 * Math.PI * (cycles - Math.round(cycles));
    const cos = Math.cos(angle);
    const sin = Math.sin(angle);
    c += w[i] * cos;
    s += w[i] * sin;
    vc += w[i] * v[i] * cos;
    vs += w[i] * v[i] * sin;
    c2 += w[i] * (cos * cos - sin * sin);
    s2 += w[i] * 2 * cos * sin;
  }
  return waveFrom(frequency, c, s, vc, vs, c2, s2, NEGLIGIBLE);
}

/** Half a cycle for each typical gap. Where points come in runs, the median gap is the one within a run. */
function pseudoNyquist(u: readonly number[]): number {
  const sorted = Float64Array.from(u).sort();
  const gaps = sorted
    .subarray(1)
    .map((next, i) => next - sorted[i])
    .filter((gap) => gap > 0)
    .sort();
  const perSpan = Math.max(gaps.length, 1 / gaps[gaps.length >> 1]);
  return Math.min(perSpan / 2, MAX_CYCLES_PER_POINT * gaps.length);
}

function largestPower({ re, im }: Complex): number {
  let largest = 0;
  for (let k = 0; k < re.length; k++) largest = Math.max(largest, re[k] * re[k] + im[k] * im[k]);
  return largest;
}

/** Visits the periodogram a step apart, from the slowest frequency up to a limit. */
function scan(
  points: Points,
  step: number,
  slowest: number,
  limit: number,
  visit: (wave: Wave) => void,
): void {
  const { u, v, w } = points;
  let first = Math.max(step, slowest);
  for (; first < Math.min(FEW_CYCLES, limit); first += step) visit(waveAt(points, first));
  if (first >= limit) return;
  const count = Math.min(2 ** Math.ceil(Math.log2((limit - first) / step + 2)), MAX_BAND);
  const sums = new FourierSums(u, count);
  const wv = w.map((weight, i) => weight * v[i]);
  for (let loudest = 0; first < limit; first += count * step) {
    const data = sums.band(wv, first, step);
    const power = largestPower(data);
    if (power < QUIET * loudest) continue;
    loudest = Math.max(loudest, power);
    const once = sums.band(w, first, step);
    const twice = sums.band(w, 2 * first, 2 * step);
    for (let k = 0; k < count && first + k * step < limit; k++)
      visit(
        waveFrom(
          first + k * step,
          once.re[k],
          once.im[k],
          data.re[k],
          data.im[k],
          twice.re[k],
          twice.im[k],
          RIDGE,
        ),
      );
  }
}

/** The highest local maxima on the grid. */
function gridPeaks(points: Points, step: number, slowest: number, limit: number): Wave[] {
  let peaks: Wave[] = [];
  let last: Wave | undefined;
  let rising = true;
  let floor = -Infinity;
  scan(points, step, slowest, limit, (wave) => {
    const rises = !last || wave.explained > last.explained;
    if (last && rising && !rises && last.explained > floor) peaks.push(last);
    if (peaks.length === 4 * MAX_CONTENDERS) {
      peaks = best(peaks, MAX_CONTENDERS);
      floor = peaks[MAX_CONTENDERS - 1].explained;
    }
    rising = rises;
    last = wave;
  });
  if (last && rising) peaks.push(last);
  return best(peaks, MAX_CONTENDERS);
}

/** The likeliest waves in a band of frequencies, best first. Of equally good ones the slowest comes first. */
export function* waves(points: Points, slowest: number, fastest: number): Iterable<Wave> {
  const step = stepFor(points.u.length);
  const limit = Math.min(Math.max(pseudoNyquist(points.u), 2 * slowest), fastest);
  const at = (frequency: number): Wave =>
    waveAt(points, Math.min(Math.max(frequency, step / 2, slowest), limit));
  const refined = ({ frequency }: Wave): Wave =>
    climb(([steps]) => at(frequency + steps * step), 1, ITERATIONS);

  const peaks = gridPeaks(points, step, slowest, limit);
  // A band may be narrower than the grid.
  if (peaks.length === 0) peaks.push(at(slowest));
  const tops: Wave[] = [];
  const highest = (): number => Math.max(0, ...tops.map(({ explained }) => explained));
  for (let k = 0, floor = 0; k < MAX_STARTS && peaks.length + tops.length > 0; k++) {
    while (peaks.length > 0 && (tops.length === 0 || peaks[0].explained >= CONTENDER * highest()))
      tops.push(refined(peaks.shift() as Wave));
    if (highest() < floor) return;
    floor ||= SUBSTITUTE * highest();
    const enough = (1 - TIE) * highest();
    tops.sort((a, b) => a.frequency - b.frequency);
    yield* tops.splice(
      tops.findIndex(({ explained }) => explained >= enough),
      1,
    );
  }
}
