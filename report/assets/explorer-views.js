// What each of the explorer's views shows of the chosen curves, and drawing it.
"use strict";

/**
 * @typedef {{curve: Curve, size: string}} Choice An empty size stands for a few, and `all` for each.
 * @typedef {{curve: Curve, size: number, rank: number, value: number}} Point
 * @typedef {{name: string, points: Point[], pen: number, isBase: boolean}} Trace
 */

const MOST_TRACES = 60;
const COLOURS = ["#007ac2", "#d55e00", "#009e73", "#cc79a7", "#c88c00", "#56aae1"];
const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down"];

/** Names each curve by what tells it from the others. @param {Choice[]} choices */
function namer(choices) {
  const parts = (/** @type {Curve} */ it) => [it.benchmark.name, it.metric, it.params, it.machine];
  const varies = [0, 1, 2, 3].map((part) => new Set(choices.map(({ curve }) => parts(curve)[part])).size > 1);
  return (/** @type {Curve} */ curve) =>
    parts(curve).filter((part, index) => part && varies[index]).join(" · ") || curve.machine;
}

/** @param {Choice[]} choices @returns {Trace[]} */
function historyTraces(choices) {
  const name = namer(choices);
  const traces = choices.flatMap(({ curve, size: chosen }) => {
    const all = sizesOf(curve);
    const few = new Set([all[0], all[all.length >> 1], all[all.length - 1]]);
    const sizes = all.filter((size) => (chosen === "" ? few.has(size) : chosen === "all" || Number(chosen) === size));
    return sizes.map((size) => ({
      name: curve.axis ? `${name(curve)} · ${curve.axis}=${size}` : name(curve),
      points: [...(curve.sizes.get(size) ?? [])].filter(([rank]) => rank >= 0).map(([rank, value]) => ({ curve, size, rank, value })),
    }));
  });
  return traces.filter(({ points }) => points.length).map((trace, pen) => ({ ...trace, pen, isBase: false }));
}

/** A curve at a commit or, where that was not measured, at the last one before it that was.
 * @param {Curve} curve @param {number} latest @returns {Point[]} */
function curveAt(curve, latest) {
  let rank = -1;
  curve.sizes.forEach((series) => series.forEach((_, other) => (rank = other <= latest ? Math.max(rank, other) : rank)));
  return sizesOf(curve).flatMap((size) => {
    const value = curve.sizes.get(size)?.get(rank);
    return value === undefined ? [] : [{ curve, size, rank, value }];
  });
}

/** Each curve at each of the commits. With two, the first is the base.
 * @param {Curve[]} curves @param {number[]} ranks @param {Commit[]} commits @returns {Trace[]} */
function sizeTraces(curves, ranks, commits) {
  const name = namer(curves.map((curve) => ({ curve, size: "" })));
  return curves.flatMap((curve, pen) =>
    ranks.map((rank, side) => {
      const points = curveAt(curve, rank);
      const when = commits[points[0]?.rank]?.id ?? "reference";
      return { name: `${name(curve)} · ${when}`, points, pen, isBase: side + 1 < ranks.length };
    }),
  );
}

/** plotly reads tags in its texts. @param {string} text */
function asText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Where to put ticks. plotly's own lose their unit between powers of ten. @param {number[]} ends @param {boolean} isLog */
function roundValues([low, high], isLog) {
  if (isLog && low > 0 && high > 8 * low) {
    const [first, digits] = [Math.floor(Math.log10(low)), high > 1000 * low ? [1] : [1, 2, 5]];
    const powers = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, index) => 10 ** (first + index));
    return powers.flatMap((power) => digits.map((digit) => digit * power));
  }
  const rough = Math.max(high - low, Math.abs(high) / 20) / 6 || 1;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((digit) => digit * decade >= rough) ?? 10);
  return Array.from({ length: 11 }, (_, index) => (Math.floor(low / step) + index - 1) * step);
}

/**
 * @param {HTMLElement} plot @param {Trace[]} traces @param {Commit[]} commits
 * @param {{isHistory: boolean, logx: boolean, logy: boolean, relative: boolean, zoom: (number[] | undefined)[]}} view
 */
function draw(plot, traces, commits, { isHistory, logx, logy, relative, zoom }) {
  const curves = traces.map(({ points }) => points[0].curve);
  const hasSizes = curves.some(({ axis }) => axis);
  const data = traces.map(({ name, points, pen, isBase }) => {
    const first = points.slice(0, 5).map(({ value }) => value).sort((a, b) => a - b);
    const scale = relative ? first[first.length >> 1] || 1 : 1;
    const place = (/** @type {Point} */ { curve, size, rank }) =>
      isHistory ? `${commits[rank].id} ${commits[rank].date} ${commits[rank].subject}` : curve.axis && `${curve.axis} = ${size}`;
    const color = COLOURS[pen % COLOURS.length];
    return {
      name: asText(name),
      x: points.map(({ size, rank }) => (isHistory ? rank : hasSizes ? size : asText(name))),
      y: points.map(({ value }) => value / scale),
      hovertext: points.map((it) => [name, place(it), quantity(it.value, it.curve.unit)].filter(Boolean).map(asText).join("<br>")),
      hoverinfo: "text",
      mode: "lines+markers",
      line: { color, width: points.length > 200 ? 1 : 2, dash: isBase ? "dash" : "solid" },
      marker: { color, size: 7, symbol: SYMBOLS[pen % SYMBOLS.length] + (isBase ? "-open" : ""), maxdisplayed: points.length > 80 ? 12 : 0 },
    };
  });
  const distinct = (/** @type {string[]} */ all) => [...new Set(all)].join(", ");
  const unit = relative ? "×" : distinct(curves.map((curve) => curve.unit));
  const [from, to] = zoom[0] ?? [0, commits.length - 1];
  const ticks = [...new Set([0, 1, 2, 3, 4].map((step) => Math.round(from + ((to - from) * step) / 4)))].filter((rank) => commits[rank]);
  const ends = data.flatMap(({ y }) => y).reduce(([low, high], it) => [Math.min(low, it), Math.max(high, it)], [Infinity, -Infinity]);
  const levels = roundValues(zoom[1]?.map((end) => (logy ? 10 ** end : end)) ?? ends, logy);
  const ink = getComputedStyle(plot).color;
  const axis = (/** @type {string} */ title, /** @type {number[] | undefined} */ range) =>
    ({ title: { text: asText(title) }, gridcolor: "#8884", zeroline: false, automargin: true, range, autorange: !range });
  const layout = {
    xaxis: isHistory
      ? { ...axis("measured commits", zoom[0]), tickvals: ticks, ticktext: ticks.map((rank) => `${asText(commits[rank].id)}<br>${commits[rank].date}`) }
      : { ...axis(distinct(curves.map((curve) => curve.axis)), zoom[0]), type: !hasSizes ? "category" : logx ? "log" : "linear", exponentformat: "SI" },
    yaxis: {
      ...axis(distinct(curves.map((curve) => curve.metric)), zoom[1]),
      type: logy ? "log" : "linear",
      tickvals: levels,
      ticktext: levels.map((value) => asText(quantity(value, unit.includes(",") ? "" : unit))),
    },
    font: { color: ink, family: "system-ui, sans-serif" },
    legend: { orientation: "h", y: -0.22 },
    showlegend: true,
    // Margins that have to grow cost a second drawing.
    margin: { t: 28, r: 44, b: 124, l: 84 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    modebar: { bgcolor: "#0000", color: ink, activecolor: COLOURS[0] },
  };
  const config = { responsive: true, displaylogo: false, modeBarButtonsToRemove: ["lasso2d", "select2d"] };
  return Plotly.react(plot, /** @type {any} */ (data), /** @type {any} */ (layout), /** @type {any} */ (config));
}

/** A row for each point that both traces of a pair have. @param {Trace[][]} pairs @param {string[]} sides */
function sideBySide(pairs, sides) {
  const table = document.createElement("table");
  const header = table.createTHead().insertRow();
  for (const name of ["curve", "size", ...sides, "change"]) {
    header.append(Object.assign(document.createElement("th"), { textContent: name }));
  }
  const body = table.createTBody();
  for (const [base, other] of pairs) {
    for (const { curve, size, value } of other.points) {
      const old = base.points.find((point) => point.size === size)?.value;
      if (old === undefined) continue;
      const percent = old ? (100 * (value - old)) / Math.abs(old) : NaN;
      const change = Number.isNaN(percent) ? "" : `${percent < 0 ? "" : "+"}${percent.toFixed(1)}%`;
      const row = body.insertRow();
      for (const text of [other.name, curve.axis && `${size}`, quantity(old, curve.unit), quantity(value, curve.unit), change]) {
        row.insertCell().textContent = text;
      }
    }
  }
  return table;
}

/** The points as CSV, in which no cell can run as a formula. @param {Trace[]} traces @param {Commit[]} commits */
function asCsv(traces, commits) {
  const cell = (/** @type {string} */ text) => `"${(/^\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const rows = traces.flatMap(({ points }) => points).map(({ curve, size, rank, value }) => {
    const { id, date } = commits[rank] ?? { id: "", date: "" };
    const texts = [id, date, curve.machine, curve.benchmark.name, curve.params, curve.axis, curve.metric, curve.unit];
    return [...texts.map(cell), curve.axis && size, value].join(",");
  });
  return ["commit,date,machine,benchmark,parameters,axis,metric,unit,size,value", ...rows, ""].join("\n");
}
