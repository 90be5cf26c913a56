// The ways in which data come in: the dialog, a drop, a paste and the samples.

import { listed } from "../format.js";
import type { Choice } from "../model/choice.js";
import { type Sample, SAMPLES } from "../samples.js";
import { byId, make } from "./dom.js";

/** Data that the visitor has asked for, but that may not be here yet. */
export interface Origin {
  /** For the names of downloads. */
  readonly name: string;
  readonly choice?: Partial<Choice>;
  load(signal: AbortSignal): Promise<readonly Blob[]>;
}

const input = byId<HTMLInputElement>("file");
const samples = byId<HTMLSelectElement>("sample");

async function download({ url, title }: Sample, signal: AbortSignal): Promise<Blob[]> {
  const blob = await fetch(url, { signal })
    .then((response) => (response.ok ? response.blob() : null))
    .catch(() => signal.throwIfAborted());
  if (blob) return [blob];
  throw new Error(`The sample “${title}” could not be downloaded. Check the connection.`);
}

/** The handler is called at once, with the first sample. */
export function onOrigin(handler: (origin: Origin) => void): void {
  function openFiles(files: File[]): void {
    if (files.length === 0) return;
    samples.value = "";
    byId("source").textContent = listed(files.map(({ name }) => name));
    handler({ name: files[0].name.replace(/(\.\w+)?(\.gz)?$/, ""), load: async () => files });
  }

  function openSample(): void {
    const sample = SAMPLES[Number(samples.value)];
    byId("source").textContent = `From ${sample.credit}, through vega-datasets.`;
    handler({
      name: sample.title,
      choice: sample.choice,
      load: (signal) => download(sample, signal),
    });
  }

  samples.append(
    make("option", { value: "", hidden: true }, "Or a sample"),
    ...SAMPLES.map(({ title }, k) => new Option(title, String(k), false, k === 0)),
  );
  samples.onchange = openSample;
  byId("choose").onclick = () => input.click();
  input.onchange = () => {
    openFiles([...(input.files ?? [])]);
    // So that choosing the same file again starts afresh.
    input.value = "";
  };

  const hasFiles = ({ dataTransfer }: DragEvent): boolean =>
    !!dataTransfer?.types.includes("Files");
  document.ondragover = (event) => {
    if (document.body.classList.toggle("dropping", hasFiles(event))) event.preventDefault();
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    document.body.classList.remove("dropping");
    if (hasFiles(event)) event.preventDefault();
    openFiles([...(event.dataTransfer?.files ?? [])]);
  };
  document.addEventListener("paste", ({ target, clipboardData }) => {
    if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) return;
    // A spreadsheet also puts a picture of its cells on the clipboard, so text comes first.
    const text = clipboardData?.getData("text/plain") ?? "";
    openFiles(
      text.trim().includes("\n")
        ? [new File([text], "Pasted cells")]
        : [...(clipboardData?.files ?? [])],
    );
  });
  openSample();
}
