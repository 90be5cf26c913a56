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

const TOKEN = new RegExp(String.raw`${STRING}|${NUMBER}|(${NAME})(\s*(?:\(|=(?!=)))?`, "gu");

/** The names on the right side that are not of functions, their arguments or constants. */
export function variablesIn(formula: string): string[] {
  const names = [...formula.slice(formula.indexOf("~") + 1).matchAll(TOKEN)].flatMap(
    ([, name, follower]) =>
      name && !follower && !/^(\.|pi|TRUE|FALSE)$/.test(name) ? unquoteName(name) : [],
  );
  return [...new Set(names)];
}

/** `y = a * x`, as equations are written on paper and on this page, becomes `y ~ a * x`. */
export const withTilde = (formula: string): string =>
  formula.includes("~") ? formula : formula.replace(/^((?:`[^`]*`|[^`=])*)=(?!=)/, "$1~");
