// Columns' names in the language of formulas.

const PLAIN = String.raw`[\p{L}_$.][\p{L}\p{M}\p{N}._$]*`;
export const NUMBER = String.raw`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`;
export const STRING = String.raw`"(?:\\[^]|[^\\"])*"|'(?:\\[^]|[^\\'])*'`;
export const NAME = String.raw`\x60(?:\\[^]|[^\\\x60])*\x60|${PLAIN}`;

export const quoteName = (name: string): string =>
  /^(?!TRUE$|FALSE$)\p{L}[\p{L}\p{M}\p{N}._]*$/u.test(name)
    ? name
    : `\`${name.replace(/[\\`]/g, "\\$&")}\``;

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

export const unquoteName = (token: string): string =>
  token.startsWith("`") ? token.slice(1, -1).replace(/\\([^])/g, (_, c) => ESCAPES[c] ?? c) : token;
