// The controls. They ask the worker for one thing at a time, and show what comes back.

import { createBirpc } from "birpc";
import type { Remedy } from "gramfit/files";
import { drawPlots } from "./plots.js";
import {
  type Choice,
  type Failure,
  MAX_DEGREE,
  type PageCalls,
  type Reading,
  type Result,
  type WorkerCalls,
} from "./protocol.js";
import { type Sample, SAMPLES } from "./samples.js";
import { count, describeQuality, showCoefficients, showRace } from "./tables.js";

const element = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;
const [file, degree, knots, period] = ["file", "degree", "knots", "period"].map(
  element<HTMLInputElement>,
);
const [sample, x, y, basis] = ["sample", "x", "y", "basis"].map(element<HTMLSelectElement>);
const [results, problem, status, busy, best] = ["results", "problem", "status", "busy", "best"].map(
  element,
);
const progress = element<HTMLProgressElement>("progress");

const thread = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
thread.onerror = () =>
  complain({ message: "The page's worker has stopped. Reload the page.", remedies: [] });
const worker = createBirpc<WorkerCalls, PageCalls>(
  {
    progress(doing, share) {
      if (!running) return;
      busy.classList.remove("idle");
      if (status.textContent !== `${doing}…`) status.textContent = `${doing}…`;
      progress.value = share;
    },
  },
  {
    post: (message) => thread.postMessage(message),
    on: (receive) => thread.addEventListener("message", ({ data }) => receive(data)),
    timeout: -1,
  },
);

let source: { blob: Blob; reading: Reading; preset?: Sample } | undefined;
let shown: { choice: Choice; result: Result } | undefined;
/** The latest request, until it has been answered. */
let running: Promise<unknown> | null = null;

/** The answer, unless the request failed, was cancelled or was overtaken. */
async function ask<T extends object>(request: Promise<T | Failure | null>): Promise<T | null> {
  running = request;
  problem.hidden = true;
  const answer = await request;
  if (running !== request) return null;
  settle("");
  if (answer === null || !("remedies" in answer)) return answer;
  complain(answer);
  return null;
}

function settle(message: string): void {
  running = null;
  if (busy.contains(document.activeElement)) degree.focus();
  busy.classList.add("idle");
  status.textContent = message;
}

/** A way of writing numbers replaces the earlier one whole. Words for a missing value add up. */
function amend(reading: Reading, { na, skip, ...options }: Remedy["options"]): Reading {
  return {
    ...reading,
    ...((options.decimal ?? options.thousands) && { decimal: undefined, thousands: undefined }),
    ...(options as Reading),
    ...(skip && { skip: Number(skip) }),
    ...(na && { na: [...(reading.na ?? []), na] }),
  };
}

function complain({ message, remedies }: Failure): void {
  const buttons = remedies.map(({ options, when }) => {
    const retry = (): unknown =>
      source && open({ ...source, reading: amend(source.reading, options) }, true);
    return Object.assign(document.createElement("button"), {
      type: "button",
      textContent: `Read it as if ${when}`,
      onclick: retry,
    });
  });
  problem.replaceChildren(message[0].toUpperCase() + message.slice(1), ...buttons);
  problem.hidden = false;
  results.classList.add("stale");
}

async function open(next: NonNullable<typeof source>, keepColumns = false): Promise<void> {
  source = next;
  const wanted = keepColumns ? [x.value, y.value] : [next.preset?.x, next.preset?.y];
  [shown, results.hidden, best.hidden] = [undefined, true, true];
  for (const stale of [x, y, element("times")]) stale.replaceChildren();
  element("credit").textContent = next.preset
    ? `Data from ${next.preset.credit}, through vega-datasets.`
    : "";
  const opened = await ask(worker.open(next.blob, next.reading));
  if (!opened) return;
  const { columns } = opened;
  if (columns.length < 2)
    return complain({
      message: "This file needs a header and two columns of numbers or dates.",
      remedies: [],
    });
  [x, y].forEach((select, k) => {
    select.append(...columns.map((name) => new Option(name, name)));
    select.value = columns.find((name) => name === wanted[k]) ?? columns[k];
  });
  await refit();
}

function currentChoice(): Choice {
  return {
    x: x.value,
    y: y.value,
    basis: basis.value as Choice["basis"],
    degree: degree.valueAsNumber,
    knots: knots.valueAsNumber,
    period: period.valueAsNumber,
  };
}

async function refit(): Promise<void> {
  element("degree-value").textContent = degree.value;
  element("knots-field").hidden = basis.value !== "bspline";
  element("period-field").hidden = basis.value !== "seasons";
  if (x.options.length === 0) return;
  if (basis.value === "bspline" && !(knots.value && knots.checkValidity())) {
    return complain({
      message: `Give a whole number of knots from 0 to ${knots.max}.`,
      remedies: [],
    });
  }
  if (basis.value === "seasons" && !(period.valueAsNumber > 0))
    return complain({ message: "Give a period above 0.", remedies: [] });
  const choice = currentChoice();
  const result = await ask(worker.fit(choice));
  if (!result) return;

  shown = { choice, result };
  results.hidden = best.hidden = false;
  results.classList.remove("stale");
  redraw();
  showCoefficients(element("coefficients"), result);
  element("quality").textContent = describeQuality(result);
  element("period-name").textContent = result.dates ? "Period, in days" : "Period";
  best.textContent = `▲\nBIC ${result.best}`;
  best.ariaLabel = `Use degree ${result.best}, which BIC picks`;
  best.style.setProperty("--share", String(result.best / MAX_DEGREE));
  status.textContent = `Fitted ${count(result.observations)} ${result.observations === 1 ? "row" : "rows"} in ${result.ms.toFixed(0)} ms.`;
}

function redraw(): void {
  if (shown)
    drawPlots(
      { curve: element("curve"), residuals: element("residuals") },
      shown.choice,
      shown.result,
    );
}

function openFile(blob: File | undefined): void {
  if (!blob) return;
  sample.value = "";
  void open({ blob, reading: {} });
}

async function openSample(): Promise<void> {
  const preset = SAMPLES.find(({ title }) => title === sample.value);
  if (!preset) return;
  file.value = "";
  const blob = await (await fetch(preset.url)).blob();
  if (sample.value === preset.title) await open({ blob, reading: {}, preset });
}

sample.append(
  Object.assign(new Option("None", ""), { hidden: true }),
  ...SAMPLES.map(({ title }, k) => new Option(title, title, false, k === 0)),
);
sample.onchange = openSample;
// So that choosing the same file again starts afresh.
file.onclick = () => void (file.value = "");
file.onchange = () => openFile(file.files?.[0]);
for (const control of [x, y, basis, degree, knots, period]) control.oninput = refit;
element("controls").onsubmit = (event) => event.preventDefault();
best.onclick = () => {
  degree.valueAsNumber = shown?.result.best ?? 0;
  void refit();
};
element("cancel").onclick = () => {
  void worker.cancel();
  settle("Cancelled.");
  results.classList.toggle(
    "stale",
    JSON.stringify(shown?.choice) !== JSON.stringify(currentChoice()),
  );
};
element("race").onclick = async () => {
  const race = await ask(worker.race(currentChoice()));
  if (race) showRace(element("times"), race);
};

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (event.dataTransfer?.files.length) file.files = event.dataTransfer.files;
  openFile(event.dataTransfer?.files[0]);
};
addEventListener("resize", redraw);

void openSample();
