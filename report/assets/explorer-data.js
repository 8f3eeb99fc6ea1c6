// The explorer's data. It comes as scripts that call `benchsweepData`, since a page at file:// cannot fetch.
"use strict";

/**
 * @typedef {{id: string, name: string, parts: number[]}} Benchmark
 * @typedef {{id: string, date: string, subject: string}} Commit
 * @typedef {{benchmark: Benchmark, metric: string, unit: string, params: string, machine: string, axis: string,
 *   sizes: Map<number, Map<number, number>>}} Curve For each size, the values by the commit's rank; a reference has -1.
 * @typedef {[string[], number[], [number, (number | undefined)[]][]]} Stretch
 */

/** @type {Map<string, PromiseWithResolvers<any>>} */
const arrivals = new Map([["index", Promise.withResolvers()]]);

/** @param {string} name @param {unknown} data */
function benchsweepData(name, data) {
  arrivals.get(name)?.resolve(data);
}

/** @param {string} name @returns {Promise<any>} */
function load(name) {
  let arrival = arrivals.get(name);
  if (!arrival) {
    const { reject } = (arrival = Promise.withResolvers());
    arrivals.set(name, arrival);
    const script = Object.assign(document.createElement("script"), { src: `d-${name}.js` });
    script.onerror = () => reject(new Error("Some data is missing. The site may have been updated: reload the page."));
    document.head.append(script);
  }
  return arrival.promise;
}

/** @returns {Promise<{benchmarks: Benchmark[], commits: Commit[]}>} */
async function loadIndex() {
  /** @type {{commits: number, benchmarks: [string, string, number[]][]}} */
  const index = await load("index");
  /** @type {string[][][]} */
  const parts = await Promise.all(Array.from({ length: index.commits }, (_, part) => load(`commits-${part + 1}`)));
  return {
    benchmarks: index.benchmarks.map(([id, name, parts]) => ({ id, name, parts })),
    commits: parts.flat().map(([id, date, subject]) => ({ id, date, subject })),
  };
}

/** @type {Map<string, Promise<Curve[]>>} */
const loadedCurves = new Map();

/** @param {Benchmark} benchmark @returns {Promise<Curve[]>} */
function loadCurves(benchmark) {
  const join = (/** @type {Stretch[][]} */ parts) => {
    /** @type {Map<string, Curve>} */
    const curves = new Map();
    for (const [names, ranks, rows] of parts.flat()) {
      const [key, [metric, unit, params, machine, axis]] = [JSON.stringify(names), names];
      const curve = curves.get(key) ?? { benchmark, metric, unit, params, machine, axis, sizes: new Map() };
      curves.set(key, curve);
      for (const [size, values] of rows) {
        const series = curve.sizes.get(size) ?? new Map();
        curve.sizes.set(size, series);
        values.forEach((value, step) => series.set(ranks[step], value));
      }
    }
    return [...curves.values()];
  };
  const curves =
    loadedCurves.get(benchmark.id) ?? Promise.all(benchmark.parts.map((part) => load(`${benchmark.id}-${part}`))).then(join);
  loadedCurves.set(benchmark.id, curves);
  return curves;
}

/** @param {Curve} curve */
function sizesOf(curve) {
  return [...curve.sizes.keys()].sort((a, b) => a - b);
}

/** Three digits and a fitting prefix, as in 2.5 µs or 1 KiB. @param {number} value @param {string} unit */
function quantity(value, unit) {
  const [base, prefixes, first] =
    unit === "s" ? [1000, ["p", "n", "µ", "m", ""], -4]
    : unit === "B" ? [1024, ["", "Ki", "Mi", "Gi", "Ti"], 0]
    : unit.endsWith("/s") ? [1000, ["", "k", "M", "G", "T", "P"], 0]
    : [1000, [""], 0];
  const power = value ? Math.floor(Math.log(Math.abs(value) / 0.9995) / Math.log(base)) : 0;
  const index = Math.min(Math.max(power - first, 0), prefixes.length - 1);
  const scaled = value / base ** (index + first);
  return `${Math.abs(scaled) >= 100 ? Math.round(scaled) : Number(scaled.toPrecision(3))} ${prefixes[index]}${unit}`.trim();
}
