// Reviewing more than a page of results, over a connection that is slow or fails.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { checkAccessibility, newPage, open, origin, printedUrl, run } from "./support.js";

const told = (page, text) => page.locator("#toast", { hasText: text }).waitFor();
const shown = (page, id) => page.locator(`.reader[data-id="${id}"]`).waitFor();

const requests = new EventEmitter();

/** Call it before the first page loads: Chromium can miss a request that is made just after interception starts. */
function intercept(page) {
  return page.route("**/*", (route) => requests.emit(new URL(route.request().url()).pathname, route) || route.continue());
}

/** Types keys, and holds back the first request for this path that they cause. */
async function holdRequest(page, path, keys) {
  const arrival = once(requests, path, { signal: AbortSignal.timeout(30_000) });
  const [[route]] = await Promise.all([arrival, page.keyboard.type(keys)]);
  return route;
}

async function found(page, q) {
  const answer = await page.request.get(`${origin}/api/v1/search`, { params: { q, case: "Notes", limit: 52, sort: "oldest" } });
  return (await answer.json()).hits.map((hit) => hit.id);
}

async function keysCarryOverToTheNextPage(page, ids) {
  await page.locator(".row").last().click();
  await page.keyboard.type("j3");
  await told(page, "Privileged");
  assert.deepEqual(await found(page, "tag:privileged"), [ids[50]]);
  assert.equal(await open(page, "k"), ids[49]);
  assert.equal(await page.locator(".row").count(), 50);
  await page.goBack();
  await shown(page, ids[50]);
  assert.equal(await page.locator(".row[aria-current] .coded").textContent(), "Privileged");
}

async function anUnsavedNoteWaits(page, ids) {
  await page.locator("#note").fill("Half a thought");
  await page.reload();
  assert.equal(await page.locator("#note").inputValue(), "Half a thought");
  assert.equal(await open(page, "j"), ids[51]);
  assert.equal(await page.locator("#note").inputValue(), "");
}

async function aClickStaysWithItsMessage(page, ids) {
  const held = await holdRequest(page, "/reader", "k");
  await page.getByRole("button", { name: "Hot", exact: true }).click();
  await held.continue();
  await told(page, "Hot");
  assert.deepEqual(await found(page, "tag:hot"), [ids[51]]);
}

async function aFailureOutlastsTheNextChange(page) {
  const title = await page.locator("#title").innerText();
  const held = await holdRequest(page, "/coding", "1j1");
  await held.abort();
  await told(page, "1 document tagged “Responsive”");
  await told(page, `Not saved on “${title}”`);
  await checkAccessibility(page, ["dark"]);
  await page.getByRole("button", { name: "Dismiss" }).click();
  assert.equal(await page.locator("#toast .error").count(), 0);
}

await run(async () => {
  const page = await newPage();
  await intercept(page);
  await page.goto(printedUrl);
  await page.goto(`${origin}/?q=note&case=Notes&sort=oldest`);
  const ids = await found(page, "note");
  await keysCarryOverToTheNextPage(page, ids);
  await anUnsavedNoteWaits(page, ids);
  await aClickStaysWithItsMessage(page, ids);
  await aFailureOutlastsTheNextChange(page);
});
