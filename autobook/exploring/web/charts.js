// Charts with one line each. charts.py gives their points.

/** In pixels. */
const CHART = { left: 38, right: 12, top: 6, bottom: 108 };

/** From 0, by 1, 2 or 5 times a power of ten, in about `steps` steps that cover `most`. */
function ticksUpTo(most, steps) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / steps)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each * steps >= most);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, index) => index * step);
}

function drawChart(holder, { title, axis, points, is_rate: isRate = true }) {
  add(holder, "p", {}, title);
  const svg = add(holder, "svg", { role: "img", "aria-label": title });
  const end = points.at(-1)[0], right = holder.clientWidth - CHART.right;
  const levels = isRate ? [0, 0.25, 0.5, 0.75, 1] : ticksUpTo(Math.max(...points.map((point) => point[1])), 4);
  const x = (at) => CHART.left + ((right - CHART.left) * at) / end;
  const y = (level) => CHART.bottom - ((CHART.bottom - CHART.top) * level) / levels.at(-1);
  for (const level of levels) {
    add(svg, "line", { x1: x(0), x2: right, y1: y(level), y2: y(level) });
    add(svg, "text", { x: x(0) - 5, y: y(level) + 4, "text-anchor": "end" }, isRate ? `${100 * level}%` : level);
  }
  for (const at of ticksUpTo(end, right > 250 ? 5 : 4).filter((each) => each <= end)) {
    add(svg, "line", { x1: x(at), x2: x(at), y1: y(0), y2: y(0) + 4 });
    add(svg, "text", { x: x(at), y: y(0) + 15, "text-anchor": "middle" }, at.toLocaleString("en", { notation: "compact" }));
  }
  add(svg, "text", { x: x(end / 2), y: y(0) + 29, "text-anchor": "middle" }, axis);
  const trace = (index) => points.map((point) => `${x(point[0])},${y(point[index])}`);
  if (points[0].length > 2) add(svg, "polygon", { points: [...trace(2), ...trace(3).reverse()].join(" ") });
  add(svg, "polyline", { points: trace(1).join(" ") });
  add(svg, "circle", { cx: right, cy: y(points.at(-1)[1]), r: 3 });
}

function drawCharts(figure, charts) {
  $(figure).hidden = !charts.length;
  const all = emptied(`${figure} .charts`);
  for (const chart of charts) drawChart(add(all, "div"), chart);
}
