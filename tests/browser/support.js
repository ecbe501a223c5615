// What the browser tests share. Each takes the URL that `serve` printed, from browser.rs.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const printedUrl = process.argv[2];
export const { origin, searchParams } = new URL(printedUrl);

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find(existsSync);
assert(executablePath, "chromium is not on PATH");
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"],
});

/** Whatever must never happen: a dialog, a script error, a breach of policy, a remote request, a serious fault of accessibility. */
const faults = [];
let pictures = 0;

export async function newPage(options) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 800 }, ...options });
  page.setDefaultTimeout(30_000);
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") faults.push(`dialog ${dialog.message()}`);
    return dialog.accept();
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security") && faults.push(line.text()));
  page.on("request", (request) => [origin, "data:"].some((it) => request.url().startsWith(it)) || faults.push(request.url()));
  return page;
}

/** With SCREENSHOTS set to a folder, it also keeps a picture of what it checked. */
export async function checkAccessibility(page, colorSchemes = ["dark", "light"]) {
  await page.evaluate(axe.source);
  for (const colorScheme of colorSchemes) {
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) {
      const name = [basename(process.argv[1], ".js"), `${++pictures}`.padStart(3, "0"), colorScheme].join("-");
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
    }
    // A frame holds a sender's own HTML, and runs no script.
    const { violations } = await page.evaluate('axe.run({ iframes: false, resultTypes: ["violations"] })');
    for (const { id, impact, nodes } of violations) {
      const where = `${page.url()} in ${colorScheme} at ${page.viewportSize().width}`;
      if (impact === "serious" || impact === "critical") faults.push(`${where}: ${id}: ${nodes.map((it) => it.target)}`);
    }
  }
  if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) faults.push(`${page.url()} scrolls sideways`);
}

/** Does something that loads another page, and waits until its script has run. */
export async function leave(page, action) {
  await Promise.all([page.waitForEvent("load"), action()]);
}

export async function search(page, query) {
  await page.getByRole("textbox", { name: "Search the mail" }).fill(query);
  await leave(page, () => page.keyboard.press("Enter"));
}

export const total = async (page) => parseInt(await page.locator("main h1").innerText());

export async function download(page, control) {
  const [file] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFileSync(await file.path(), "utf8");
}

/** Presses a key that opens a document beside the list, and gives its id. */
export async function open(page, key) {
  const before = await page.evaluate('document.querySelector(".reader")?.dataset.id');
  await page.keyboard.press(key);
  return page.locator(`.reader:not([data-id="${before}"])`).getAttribute("data-id");
}

/** Reaches a control with the Tab key alone. */
export async function tabTo(page, control) {
  const element = await control.elementHandle();
  for (let presses = 0; !(await element.evaluate((it) => it.matches(":focus"))); presses += 1) {
    assert(presses < 200, `Tab never reaches ${control}`);
    await page.keyboard.press("Tab");
  }
}

export async function signIn(page, name, password) {
  await page.goto(origin);
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await leave(page, () => page.keyboard.press("Enter"));
}

/** Playwright limits its own waits, but not a script that it runs in the page. */
const LONGEST_RUN_MILLISECONDS = 15 * 60_000;

export async function run(steps) {
  const stalled = setTimeout(LONGEST_RUN_MILLISECONDS, null, { ref: false }).then(() => assert.fail("the test stalled"));
  try {
    await Promise.race([steps(), stalled]);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}
