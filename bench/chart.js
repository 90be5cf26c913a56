/** An SVG with a panel of bars for each title. A panel is a list of [solver, ms], in the same order for all. */
export function chart(titles, panels) {
  const [labels, width, row] = [200, 170, 22];
  const height = row * (panels[0].length + 2);
  const text = (x, y, words, extra = "") => `<text x="${x}" y="${y}" ${extra}>${words}</text>`;
  const shapes = panels.flatMap((bars, k) => {
    const left = labels + k * width;
    const longest = Math.max(...bars.map(([, ms]) => ms));
    return [
      text(left, row, `${titles[k]}, ms`, 'font-weight="bold"'),
      ...bars.flatMap(([name, ms], i) => {
        const [top, length] = [
          row * (i + 1.5),
          Math.round(((width - 55) * ms * 10) / longest) / 10,
        ];
        const colour = name.startsWith("gramfit") ? "#0b6bcb" : "#9aa3ad";
        return [
          `<rect x="${left}" y="${top}" width="${length}" height="16" fill="${colour}"/>`,
          text(left + length + 4, top + 12, ms.toFixed(ms < 20 ? 1 : 0)),
          ...(k === 0 ? [text(labels - 10, top + 12, name, 'text-anchor="end"')] : []),
        ];
      }),
    ];
  });
  const size = `width="${labels + panels.length * width}" height="${height}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">
<rect ${size} fill="white"/>\n${shapes.join("\n")}\n</svg>\n`;
}
