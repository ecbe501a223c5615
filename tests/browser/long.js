// Reviewing more than a page of results, over a connection that is slow or fails.

import assert from "node:assert/strict";
import { checkAccessibility, newPage, open, origin, printedUrl, run } from "./support.js";

const told = (page, text) => page.locator("#toast", { hasText: text }).waitFor();
const shown = (page, id) => page.locator(`.reader[data-id="${id}"]`).waitFor();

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
  let arrive;
  const arrival = new Promise((resolve) => (arrive = resolve));
  await page.route("**/reader?*", arrive, { times: 1 });
  await page.keyboard.press("k");
  const held = await arrival;
  await page.getByRole("button", { name: "Hot", exact: true }).click();
  await held.continue();
  await told(page, "Hot");
  assert.deepEqual(await found(page, "tag:hot"), [ids[51]]);
}

async function aFailureOutlastsTheNextChange(page) {
  const title = await page.locator("#title").innerText();
  await page.route("**/coding?*", (route) => route.abort(), { times: 1 });
  await page.keyboard.type("1j1");
  await told(page, "1 document tagged “Responsive”");
  await told(page, `Not saved on “${title}”`);
  await checkAccessibility(page, ["dark"]);
  await page.getByRole("button", { name: "Dismiss" }).click();
  assert.equal(await page.locator("#toast .error").count(), 0);
}

await run(async () => {
  const page = await newPage();
  await page.goto(printedUrl);
  await page.goto(`${origin}/?q=note&case=Notes&sort=oldest`);
  const ids = await found(page, "note");
  await keysCarryOverToTheNextPage(page, ids);
  await anUnsavedNoteWaits(page, ids);
  await aClickStaysWithItsMessage(page, ids);
  await aFailureOutlastsTheNextChange(page);
});
