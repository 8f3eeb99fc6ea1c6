// The explorer's controls. The address holds the whole view: each change goes there, and the page follows it.
"use strict";

/** @typedef {string[]} Wish A benchmark's id, a metric and parameters, and perhaps a machine and a size. */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const field = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (document.querySelector(`form [name=${name}]`));
// plotly is the last script, so that the data load while it starts.
const plotlyStarted = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
const address = () => new URLSearchParams(location.hash.slice(1));

/** @returns {Wish[]} */
function picks() {
  return address().getAll("s").flatMap((text) => {
    try {
      const pick = JSON.parse(text);
      return Array.isArray(pick) ? [pick.map(String)] : [];
    } catch {
      return [];
    }
  });
}

/** Each choice is a value, or a value and its words. @param {HTMLElement} list @param {(string | string[])[]} choices */
function offer(list, choices) {
  const select = /** @type {HTMLSelectElement} */ (list);
  const [chosen, options] = [select.value, choices.map((choice) => [choice].flat())];
  list.replaceChildren(...options.map(([value, words]) => new Option(words ?? (value || "none"), value)));
  if (options.some(([value]) => value === chosen)) select.value = chosen;
}

/** @param {Benchmark[]} benchmarks @param {Commit[]} commits */
function explore(benchmarks, commits) {
  /** @type {Trace[]} */
  let shown = [];
  let latestTurn = 0;
  const distinct = (/** @type {string[]} */ all) => [...new Set(all)];
  const say = (/** @type {string} */ words) => Object.assign(byId("status"), { textContent: words, hidden: !words });

  /** @param {(state: URLSearchParams) => void} change */
  function go(change) {
    const state = address();
    ["x", "y"].forEach((zoom) => state.delete(zoom));
    change(state);
    location.hash = state.toString();
  }

  /** Fills the picker's lists for the benchmark in it. */
  async function narrow() {
    const benchmark = benchmarks.find(({ name }) => name === field("benchmark").value);
    let curves = benchmark ? await loadCurves(benchmark) : [];
    offer(field("metric"), distinct(curves.map((it) => it.metric)));
    curves = curves.filter((it) => it.metric === field("metric").value);
    offer(field("params"), distinct(curves.map((it) => it.params)));
    curves = curves.filter((it) => it.params === field("params").value);
    offer(field("machine"), [["", "all"], ...distinct(curves.map((it) => it.machine))]);
    offer(field("size"), [["", "a few"], "all", ...distinct(curves.filter((it) => it.axis).flatMap(sizesOf).map(String))]);
    return benchmark && [benchmark.id, ...["metric", "params", "machine", "size"].map((name) => field(name).value)];
  }

  /** @param {Wish} pick @returns {Promise<Choice[]>} */
  async function choicesOf([id, metric, params, machine, size = ""]) {
    const benchmark = benchmarks.find((it) => it.id === id);
    const curves = benchmark ? await loadCurves(benchmark) : [];
    const own = curves.filter((it) => it.metric === metric && it.params === params && (!machine || it.machine === machine));
    return own.map((curve) => ({ curve, size }));
  }

  /** @param {Wish} pick */
  function chip(pick) {
    const name = [benchmarks.find(({ id }) => id === pick[0])?.name ?? "no longer here", ...pick.slice(1)].filter(Boolean).join(" · ");
    const remove = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: `Remove ${name}` });
    remove.onclick = () => go((state) => state.delete("s", JSON.stringify(pick)));
    const item = document.createElement("li");
    item.append(name, remove);
    return item;
  }

  /** The traces of a view, and the names of its sides if it has two. @param {string} view @param {Choice[]} choices */
  function tracesOf(view, choices) {
    const curves = [...new Set(choices.map(({ curve }) => curve))];
    const rank = (/** @type {string} */ name, /** @type {number} */ otherwise) => {
      const id = field(name).value.trim();
      const found = commits.findIndex((commit) => commit.id === id || (id.length > 7 && commit.id === id.slice(0, 7)));
      if (id && found < 0) throw new Error(`No measured commit is called ${id}.`);
      return id ? found : otherwise;
    };
    if (view === "history") return { traces: historyTraces(choices) };
    const newer = rank("b", commits.length - 1);
    if (view === "commits") return { traces: sizeTraces(curves, [rank("a", newer - 1), newer], commits), sides: ["old", "new"] };
    if (view !== "machines") return { traces: sizeTraces(curves, [newer], commits) };
    const sides = [field("base").value, field("other").value];
    const isTwin = (/** @type {Curve} */ a, /** @type {Curve} */ b) => a.benchmark === b.benchmark && a.metric === b.metric && a.params === b.params;
    const pairs = curves.filter((it) => it.machine === sides[0]).flatMap((base) => {
      const other = curves.find((it) => it.machine === sides[1] && it !== base && isTwin(it, base));
      return other ? [base, other] : [];
    });
    if (curves.length && !pairs.length) throw new Error("Add a benchmark that two machines have measured, and choose them.");
    return { traces: sizeTraces(pairs, [newer], commits).map((trace, index) => ({ ...trace, isBase: index % 2 === 0 })), sides };
  }

  async function show() {
    const [state, turn, plot] = [address(), ++latestTurn, byId("plot")];
    const choices = (await Promise.all(picks().map(choicesOf))).flat();
    await plotlyStarted;
    if (turn !== latestTurn) return;
    const view = state.get("view") ?? (commits.length > 1 ? "history" : "sizes");
    const machines = distinct(choices.map(({ curve }) => curve.machine));
    ["base", "other"].forEach((name) => offer(field(name), machines));
    const texts = { view, a: "", b: "", base: machines[0] ?? "", other: machines[1] ?? "" };
    Object.entries(texts).forEach(([name, usual]) => (field(name).value = state.get(name) ?? usual));
    const arePositive = choices.every(({ curve }) => [...curve.sizes.values()].every((series) => [...series.values()].every((it) => it > 0)));
    const flags = { logx: choices.every(({ curve }) => !curve.axis || sizesOf(curve)[0] > 0), logy: arePositive, relative: false };
    Object.entries(flags).forEach(([name, usual]) => (field(name).checked = (state.get(name) ?? `${Number(usual)}`) === "1"));
    for (const label of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-views]"))) {
      label.hidden = !label.dataset.views?.includes(view);
    }
    byId("picks").replaceChildren(...picks().map(chip));

    plot.hidden = byId("table").hidden = true;
    const { traces, sides } = tracesOf(view, choices);
    const pairs = traces.flatMap((base, index) => (index % 2 ? [] : [[base, traces[index + 1]]]));
    shown = traces.filter(({ points }) => points.length);
    say(!shown.length ? "Nothing to show: add a benchmark, or choose another view." : shown.length > MOST_TRACES ? `Only the first ${MOST_TRACES} lines are drawn.` : "");
    if (!shown.length) return;
    [plot.hidden, byId("table").hidden] = [false, !sides];
    byId("table").replaceChildren(sides ? sideBySide(pairs, sides) : "");
    const zoom = ["x", "y"].map((name) => state.get(name)?.split(",").map(Number)).map((range) => (range?.every(Number.isFinite) ? range : undefined));
    const [isHistory, logx, logy] = [view === "history", field("logx").checked, field("logy").checked];
    const drawn = await draw(plot, shown.slice(0, MOST_TRACES), commits, { isHistory, logx, logy, relative: isHistory && field("relative").checked, zoom });
    drawn.removeAllListeners("plotly_relayout");
    drawn.on("plotly_relayout", (event) => {
      const { xaxis, yaxis } = drawn.layout;
      if (!Object.keys(event).some((key) => key.includes("range"))) return;
      go((next) => Object.entries({ x: xaxis, y: yaxis }).forEach(([name, axis]) => axis?.autorange || next.set(name, `${axis?.range}`)));
    });
  }

  const follow = () => show().catch((/** @type {Error} */ error) => say(error.message));
  byId("picker").addEventListener("input", narrow);
  byId("picker").addEventListener("submit", async (event) => {
    event.preventDefault();
    const pick = await narrow();
    if (!pick) say("Choose a benchmark from the list.");
    else if (!address().has("s", JSON.stringify(pick))) go((state) => state.append("s", JSON.stringify(pick)));
  });
  byId("options").addEventListener("change", (event) => {
    const { name, type, checked, value } = /** @type {HTMLInputElement} */ (event.target);
    go((state) => state.set(name, type === "checkbox" ? `${Number(checked)}` : value));
  });
  byId("options").addEventListener("submit", (event) => event.preventDefault());
  field("download").addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([asCsv(shown, commits)], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "benchsweep.csv" }).click();
  });
  window.addEventListener("hashchange", follow);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", follow);

  offer(byId("benchmarks"), benchmarks.map(({ name }) => name));
  offer(byId("commits"), commits.slice(-2000).reverse().map(({ id, date, subject }) => [id, `${date} ${subject}`]));
  field("benchmark").value = (benchmarks.find(({ id }) => id === picks()[0]?.[0]) ?? benchmarks[0])?.name ?? "";
  return narrow().then((first) => {
    if (first && !location.hash) history.replaceState(null, "", `#${new URLSearchParams({ s: JSON.stringify(first) })}`);
    return follow();
  });
}

loadIndex()
  .then(({ benchmarks, commits }) => explore(benchmarks, commits))
  .catch((/** @type {Error} */ error) => (byId("status").textContent = error.message));
