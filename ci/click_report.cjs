// click_report.cjs CHROMIUM PAGE: checks the report that ci/parts/browser has made.
const assert = require("node:assert");
const { chromium } = require("playwright-core");

(async () => {
  const browser = await chromium.launch({ executablePath: process.argv[2] });
  const page = await browser.newPage();
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  page.on("dialog", () => assert.fail("a library's output ran as a script"));
  await page.goto(`file://${process.argv[3]}`);
  assert.match(await page.innerText(".banner"), /^1000002 passed, 2 failed/);
  assert.strictEqual(await page.locator(".detail:visible").count(), 0);
  await page.getByRole("link", { name: "tl_ucp dbt" }).click();
  assert.match(await page.innerText(".detail:visible"), /<script>alert\(1\)<\/script>/);
  await page.click(".detail:visible .close");
  assert.strictEqual(await page.locator(".detail:visible").count(), 0);
  assert.strictEqual(requests.length, 1);
  await browser.close();
  console.log("the report works in Chromium");
})();
