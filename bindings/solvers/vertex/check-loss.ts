// Portnoy and Koenker's method. The fit to a sample tells on which side nearly every row will end. There the loss is
// linear, so those rows are summed into one term. That is a lower bound on their loss, and so its minimum is the true
// one if they all do end there.

import { select } from "../../core/select.js";
import {
  fieldOf,
  ID,
  lengthOf,
  recordLength,
  RESPONSE,
  type RowList,
} from "../../linalg/row-list.js";
import { type Banded, type Guide, jitterOf, nearestRowsPass } from "../../passes/nearest-rows.js";
import { ask, type Task } from "../../passes/pass.js";
import type { Reading } from "../../passes/tiles/reader.js";
import { scoring } from "../../passes/tiles/shortlist.js";
import { crossedRowsPass } from "../../passes/violated-rows.js";
import {
  accepted,
  generateRows,
  type Minimum,
  type Relaxation,
  sampledReading,
  type Subject,
  typicalSize,
} from "./generation.js";
import { solveProgram, type Vertex } from "./simplex.js";

/** The width of the band of rows that are held, in standard errors of the sample's fitted values. */
const BAND = 8;

/** Jitter relative to y: far above its rounding, and far below the noise of any measurement. */
const JITTER = 2 ** -38;

/** Minimises Σ w·ρ(r), where ρ(r) = r·(τ − [r < 0]). */
export function* minimiseCheckLoss(subject: Subject, τ: number): Task<Minimum> {
  const { vertex, objective } = yield* minimiseOver(subject, τ, subject.rows);
  return { working: vertex.x, objective };
}

/**
 * A sample of s among n rows misplaces the quantile by about √(τ(1 − τ)·m/s) of them. This is the s that is as large
 * as the band that it leaves.
 */
function balancedSize(n: number, m: number, τ: number): number {
  return Math.ceil((BAND * n * Math.sqrt(Math.max(τ * (1 - τ), 0.01) * m)) ** (2 / 3)) + 8 * m;
}

interface Outcome {
  readonly vertex: Vertex;
  readonly objective: number;
  readonly jitter: number;
}

/** For all the rows, the minimum. For a sample of fewer, a fit to their jittered y that is near it. */
function* minimiseOver(subject: Subject, τ: number, rows: number): Task<Outcome> {
  const { preconditioner, aliased } = subject;
  const m = preconditioner.design.unknowns;
  const whole = rows === subject.rows;
  const reading: Reading = whole ? {} : sampledReading(subject.rows, rows);
  const size = balancedSize(rows, m, τ);
  const pilot = rows < 3 * size ? null : yield* minimiseOver(subject, τ, size);
  const guide: Guide = {
    working: pilot?.vertex.x ?? new Float64Array(m),
    jitter: pilot?.jitter ?? 0,
  };
  const banding = {
    preconditioner,
    τ,
    guide,
    capacity: pilot ? Math.ceil(1.25 * size) : Infinity,
    radius: pilot ? radiusAround(pilot.vertex, m + Math.ceil((size * size) / rows)) : Infinity,
  };
  const band: Banded = (yield* ask(nearestRowsPass, banding, reading)).state;

  const jitter = !pilot && !whole ? JITTER * typicalSize(fieldOf(band, RESPONSE)) : guide.jitter;
  const slack = whole ? 0 : jitter;
  let objective = NaN;
  const relaxation: Relaxation = {
    solve(held, added, previous) {
      if (added) subtractFrom(band.score, added, τ);
      const program = { τ, score: band.score, start: guide.working, fixed: aliased };
      return solveProgram({ ...program, rows: jittered(held, slack), basis: previous?.basis });
    },
    *check({ x, sizes, ray }: Vertex, capacity: number) {
      const args = { ...banding, capacity, slack, candidate: { x, sizes, ray } };
      const { state } = yield* ask(crossedRowsPass, args, reading);
      ({ objective } = state);
      return state;
    },
  };
  if (lengthOf(band) === band.read) {
    const vertex = relaxation.solve(band, null, null);
    return { vertex: whole ? accepted(vertex) : vertex, objective: vertex.loss, jitter };
  }
  const vertex = yield* generateRows(relaxation, band, size, whole ? 0 : m);
  return { vertex, objective, jitter };
}

/** The distance within which a vertex has so many of its own rows. */
function radiusAround({ gaps }: Vertex, count: number): number {
  return count < gaps.length ? select(gaps.slice(), count) : Infinity;
}

/** Takes rows out of a score that has them. */
function subtractFrom(score: Float64Array, list: RowList, τ: number): void {
  const own = new Float64Array(score.length);
  const add = scoring(list, τ, own);
  for (let at = 0; at < list.records.length; at += recordLength(list.width)) add(at);
  own.forEach((value, j) => (score[j] -= value));
}

function jittered(list: RowList, jitter: number): RowList {
  if (jitter === 0) return list;
  const records = list.records.slice();
  for (let at = 0; at < records.length; at += recordLength(list.width))
    records[at + RESPONSE] += jitterOf(records[at + ID], jitter);
  return { width: list.width, records };
}
