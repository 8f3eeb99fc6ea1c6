// node walk.js SITE: uses the site that `dashboard.rs` writes as a reader would, from file:// and under a sub-path.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { launch, watchedPage } from "./session.js";

const folder = process.argv[2];
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };

const server = createServer((request, response) => {
  const name = /^\/team\/perf\/([\w.-]+)$/.exec(request.url)?.[1] ?? "none";
  readFile(join(folder, name)).then(
    (body) => response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "text/xml" }).end(body),
    () => response.writeHead(404).end(),
  );
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));

/** No serious finding, no broken link, and no sideways scrolling. */
async function inspect(page, base, faults) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  faults.push(...serious.map(({ id, nodes }) => `axe, ${page.url()}: ${id} at ${nodes[0].html}`));
  for (const link of await page.$$eval("a[href]", (links) => links.map(({ href }) => href.split("#")[0]))) {
    if (link.startsWith("https://forge.example/")) continue;
    await readFile(join(folder, link.slice(base.length))).catch(() => faults.push(`broken: ${link}`));
  }
  if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) faults.push(`too wide: ${page.url()}`);
}

const lines = (page, count) =>
  page.waitForFunction((count) => document.querySelectorAll("#plot:not([hidden]) .scatterlayer .trace").length === count, count);

async function explore(page) {
  await lines(page, 6);
  await page.getByLabel("Relative").check();
  const box = await page.locator(".nsewdrag").boundingBox();
  await page.locator(".nsewdrag").hover({ position: { x: box.width / 4, y: box.height / 4 }, force: true });
  await page.mouse.down();
  await page.locator(".nsewdrag").hover({ position: { x: box.width / 2, y: box.height * 0.9 }, force: true });
  await page.mouse.up();
  await page.waitForURL(/x=.*/);
  const range = () => page.evaluate(() => document.getElementById("plot").layout.xaxis.range);
  const zoomed = await range();
  await page.reload();
  await lines(page, 6);
  assert.deepEqual(await range(), zoomed);
  assert.ok(await page.getByLabel("Relative").isChecked());

  await page.locator("[name=view]").selectOption("machines");
  await lines(page, 2);
  assert.match(await page.locator("#table").innerText(), /\+(99|100|101)\.\d%/);
  await page.locator("[name=view]").selectOption("commits");
  await page.getByLabel("Old commit").fill(await page.locator("#commits option").last().getAttribute("value"));
  await page.getByLabel("Old commit").press("Tab");
  await page.locator("#table").getByText(/\+(49|50|51)\.\d%/).first().waitFor();

  await page.locator("[name=benchmark]").fill(await page.locator("#benchmarks option").first().getAttribute("value"));
  await page.getByRole("button", { name: "Add" }).click();
  await lines(page, 6);
  await page.locator(".legendtext", { hasText: "<img src=x" }).first().waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download CSV").click()]);
  assert.match(await readFile(await download.path(), "utf8"), /"laptop","sort",.*,4096,0\.0/);
}

async function walk(browser, base, options) {
  const faults = [];
  const page = await watchedPage(browser, base, faults, options);
  const follow = async (name) => {
    await page.getByRole("link", { name }).first().click();
    await page.waitForLoadState();
    await inspect(page, base, faults);
  };
  await page.goto(`${base}index.html`);
  await inspect(page, base, faults);
  await page.keyboard.press("/");
  await page.keyboard.type("sort");
  assert.deepEqual(await page.locator("[role=rowheader]:visible").allInnerTexts(), ["app::sort(float*)", "sort"]);
  await follow(/sort: 5\d% slower for n ≥ 4096/);
  await follow("All of sort");
  await page.getByRole("radio", { name: "time" }).press("ArrowRight");
  assert.match(await page.locator(".tabs figcaption:visible").innerText(), /throughput by n/);
  await follow("Open in the explorer");
  await explore(page);
  await inspect(page, base, faults);
  for (const name of ["Changes", "Machines", "Commits"]) await follow(name);
  assert.deepEqual(faults, []);
}

const browser = await launch();
try {
  const local = `${pathToFileURL(folder)}/`;
  await walk(browser, local, { colorScheme: "light" });
  const served = `http://127.0.0.1:${server.address().port}/team/perf/`;
  await walk(browser, served, { colorScheme: "dark", viewport: { width: 390, height: 800 } });

  const plain = await watchedPage(browser, local, [], { javaScriptEnabled: false });
  await plain.goto(`${local}index.html`);
  await plain.getByRole("link", { name: "sort", exact: true }).click();
  await plain.getByText("vs laptop").click();
  assert.match(await plain.locator(".tabs figcaption:visible").innerText(), /speed-up over laptop/);
} finally {
  await browser.close();
  server.close();
}
