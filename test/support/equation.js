const FUNCTIONS = {
  ...Object.fromEntries(["sin", "cos", "log", "exp", "sqrt"].map((name) => [name, Math[name]])),
  pi: Math.PI,
  TRUE: true,
  FALSE: false,
  pmax: Math.max,
  ifelse: (condition, yes, no) => (condition ? yes : no),
  modulo: (a, b) => (a % b) + (a % b < 0 ? b : 0),
};

/** R's text as a function of a record, by way of JavaScript's own parser. */
export function translate(text) {
  const name = String.raw`\`(?:\\.|[^\`])*\`|(?<![\w.])[A-Za-z][\w.]*`;
  const code = text
    .replace(/\(([\w.]+)%%([^)]+)\)/g, "modulo($1, $2)")
    .replace(new RegExp(String.raw`"(?:\\.|[^"])*"|${name}|\^|(?<=^|\(|, )-`, "g"), (token) => {
      if (token[0] === '"') return token;
      if (token === "^" || token === "-") return token === "^" ? "**" : "-1*";
      return `scope[${JSON.stringify(token.replace(/^`|`$/g, "").replace(/\\(.)/g, "$1"))}]`;
    });
  const evaluate = new Function("scope", `return ${code}`);
  return (record) => evaluate({ ...FUNCTIONS, ...record });
}
