// What the page is doing, and what stands in its way.

import { button, byId, make } from "./dom.js";

const [messages, status, problem, cancel, retry] = [
  "messages",
  "status",
  "problem",
  "cancel",
  "retry",
].map(byId);
const progress = byId<HTMLProgressElement>("progress");

export interface Action {
  readonly label: string;
  readonly act: () => unknown;
}

/** If the control that has the focus goes away, the first that is left takes it, or else the status. */
function keepingFocus(change: () => void): void {
  const within = messages.contains(document.activeElement);
  change();
  if (!within) return;
  const next = problem.querySelector("button") ?? (retry.hidden ? status : retry);
  if (document.activeElement !== cancel || cancel.hidden) next.focus({ preventScroll: true });
}

function setState(text: string, busy: boolean, again?: () => unknown): void {
  if (status.textContent !== text) status.textContent = text;
  progress.hidden = cancel.hidden = !busy;
  retry.hidden = !again;
  retry.onclick = again ?? null;
  problem.replaceChildren();
}

export function showProgress(doing: string, share?: number): void {
  keepingFocus(() => setState(`${doing}…`, true));
  if (share === undefined) progress.removeAttribute("value");
  else progress.value = share;
}

export const isBusy = (): boolean => !progress.hidden;

export const showStatus = (text: string, again?: () => unknown): void =>
  keepingFocus(() => setState(text, false, again));

/** An error in a formula ends with its text, and a line of carets that would not survive wrapping. */
function paragraphsOf(message: string): HTMLElement[] {
  const [, text, line, indent, carets] = /^([^]*)\n {2}(.*)\n {2}( *)(\^+)$/.exec(message) ?? [];
  if (!text) return [make("p", {}, message)];
  const [from, to] = [indent.length, indent.length + carets.length];
  const place = make(
    "pre",
    {},
    line.slice(0, from),
    make("mark", {}, line.slice(from, to)),
    line.slice(to),
  );
  return [make("p", {}, text), place];
}

export function showProblem(summary: string, message: string, actions: readonly Action[]): void {
  keepingFocus(() => {
    setState(summary, false);
    problem.append(
      ...paragraphsOf(message),
      ...actions.map(({ label, act }) => button(label, act)),
    );
  });
}

export const onCancel = (handler: () => void): void => void (cancel.onclick = handler);
