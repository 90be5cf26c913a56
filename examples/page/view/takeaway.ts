// Files for the visitor to keep.

import { make } from "./dom.js";

/** How long a download's address stays valid, in ms. */
const LIFETIME = 60_000;

export function save(name: string, blob: Blob): string {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LIFETIME);
  return `Downloaded ${name}.`;
}

export async function copy(what: string, text: string): Promise<string> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    throw new Error(`The browser does not let this page copy. Download ${what} instead.`);
  }
  return `Copied ${what}.`;
}

/** On white, at twice the size. */
export async function toPng(svg: string): Promise<Blob> {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
