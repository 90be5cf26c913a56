// The page's state, and what each control does to it: data come in, are opened, are fitted, and are taken away.

import { formatCsv } from "gramfit/csv";
import { rows } from "./format.js";
import { type Choice, firstChoice, isTyped } from "./model/choice.js";
import { Refusal } from "./model/refusal.js";
import type { Header, Offer, Reading, Request, Result } from "./protocol.js";
import { wholeTable } from "./view/coefficients.js";
import { byId } from "./view/dom.js";
import { Abandoned, Engine } from "./view/engine.js";
import { isBusy, onCancel, showProblem, showProgress, showStatus } from "./view/messages.js";
import { Pickers } from "./view/pickers.js";
import { showPoint } from "./view/point.js";
import { onReading, revealReading, showReading } from "./view/reading.js";
import {
  clearResult,
  outdateResult,
  plotWidth,
  showColumns,
  showPlot,
  showRace,
  showResult,
} from "./view/results.js";
import { onOrigin, type Origin } from "./view/sources.js";
import { copy, save, toPng } from "./view/takeaway.js";

/** Each field follows from those before it, and is absent until it has been found. */
interface State {
  readonly id: number;
  readonly origin: Origin;
  reading: Reading;
  files?: readonly Blob[];
  header?: Header;
  choice?: Choice;
  /** Whether the choice is the visitor's. The page's own guess is made again when the file is read in another way. */
  chosen?: boolean;
  pickers?: Pickers;
  shown?: Shown;
}

interface Shown {
  readonly request: Request;
  readonly result: Result;
}

/** A plot that is taken away has this width, whatever the screen's. */
const SAVED_WIDTH = 900;

const engine = new Engine((doing, share) => isBusy() && showProgress(doing, share));
let state: State;
let opened = 0;

/** Does one thing in place of whatever was going on. It ends in a status, or in a problem with a way forward. */
async function attempt(doing: string, work: () => Promise<string>): Promise<void> {
  const again = (): Promise<void> => attempt(doing, work);
  engine.abandon();
  showProgress(doing);
  onCancel(() => {
    engine.stop();
    showStatus("Cancelled.", again);
  });
  try {
    showStatus(await work());
  } catch (error) {
    if (error instanceof Abandoned) return;
    const { message, offers = [], inFile } = error as Refusal;
    const actions = offers.map((offer) => ({ label: offer.label, act: () => accept(offer) }));
    if (inFile) actions.push({ label: "Change how the file is read", act: revealReading });
    if (!(error instanceof Refusal)) actions.push({ label: "Try again", act: again });
    showProblem(state.shown ? "That did not work." : "Not fitted.", message, actions);
  }
}

async function refresh(own: State): Promise<string> {
  const { signal } = engine;
  own.files ??= await own.origin.load(signal);
  signal.throwIfAborted();
  const source = { id: own.id, files: own.files, reading: own.reading };
  if (!own.header) {
    const header = await engine.run("open", source);
    showColumns(header);
    own.choice = firstChoice(header, own.chosen ? own.choice : own.origin.choice);
    own.pickers = new Pickers(header, own.choice, choose);
    own.header = header;
  }

  const { choice, pickers } = own as Required<State>;
  const request = { source, header: own.header, choice };
  const { draft, dates } = await engine.run("plan", request);
  if (!isTyped(choice.shape)) pickers.showDraft(draft, dates);
  const result = await engine.run("fit", request);
  showResult(result, await engine.run("plot", request, plotWidth()), accept);
  if (result.draft) pickers.showDraft(result.draft, dates);
  showPoint(result.predictors, (point) =>
    engine.run("predict", request, point).catch(({ message }) => message),
  );
  own.shown = { request, result };
  return `Fitted ${rows(result.observations)} in ${Math.ceil(result.ms)} ms.`;
}

function choose(part: Partial<Choice>): void {
  state.choice = { ...(state.choice as Choice), ...part };
  state.chosen = true;
  state.shown = undefined;
  state.pickers?.show(state.choice);
  outdateResult();
  void attempt("Fitting", () => refresh(state));
}

function read(reading: Reading): void {
  Object.assign(state, { reading, header: undefined, shown: undefined });
  showReading(reading);
  clearResult();
  Pickers.hide();
  void attempt("Opening the data", () => refresh(state));
}

const accept = ({ reading, choice = {} }: Offer): void =>
  reading ? read(reading) : choose(choice);

const nameOf = (ending: string): string => `${state.origin.name}-${ending}`;
const savedPlot = ({ request }: Shown): Promise<string> => engine.run("plot", request, SAVED_WIDTH);

/** What each button beside the results does. It returns the status to show. */
const ACTIONS: Record<string, (shown: Shown) => string | Promise<string>> = {
  "save-svg": async (shown) =>
    save(nameOf("plot.svg"), new Blob([await savedPlot(shown)], { type: "image/svg+xml" })),
  "save-png": async (shown) => save(nameOf("plot.png"), await toPng(await savedPlot(shown))),
  "copy-equation": ({ result }) => copy("the equation", `${result.equation}`),
  "save-equation": ({ result }) => save(nameOf("equation.txt"), new Blob([`${result.equation}\n`])),
  "copy-table": ({ result }) => copy("the table", formatCsv(wholeTable(result.coefficients), "\t")),
  "save-table": ({ result }) =>
    save(
      nameOf("coefficients.csv"),
      new Blob(["\ufeff", formatCsv(wholeTable(result.coefficients))]),
    ),
  "save-predictions": async ({ request }) =>
    save(nameOf("predictions.csv"), await engine.run("predictions", request)),
  "save-model": async ({ request }) =>
    save(nameOf("model.json"), await engine.run("modelFile", request)),
  async race({ request }) {
    showRace(await engine.run("race", request));
    return "The race is over.";
  },
};

for (const [id, act] of Object.entries(ACTIONS))
  byId(id).onclick = () => attempt("Working", async () => act(state.shown as Shown));

// Phones also resize as their toolbars come and go, which leaves the width as it is.
let width = plotWidth();
new ResizeObserver(() => {
  if (width === (width = plotWidth()) || !state.shown) return;
  const { request } = state.shown;
  const wanted = width;
  setTimeout(() => {
    if (wanted === width && request === state.shown?.request)
      engine.run("plot", request, width).then(showPlot, () => {});
  }, 100);
}).observe(byId("messages"));

onReading(() => state.reading, read);
onOrigin((origin) => {
  state = { id: ++opened, origin, reading: {} };
  read({});
});
