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
  assert.match(await page.innerText(".banner"), /^980002 passed, 20002 failed.*flaky$/);
  assert.match(await page.innerText(".finding summary"), /^fail hang in .* when ranks=3 and in_place=true \(20000 cases\)$/);
  assert.match(await page.innerText(".legend"), /3 failed, of 40 that ran/);
  assert.strictEqual(await page.locator(".detail:visible").count(), 0);

  await page.getByRole("row", { name: /^test_2 / }).getByRole("link", { name: "2500 of 5000" }).click();
  const panel = await page.innerText(".detail:visible");
  assert.match(panel, /rerun: collcheck --case test_2\.basic\/ranks=3\/count=2\n/);
  assert.match(panel, /more are in the results file.*--filter 'test_2\.\*' --where ranks=3/);
  await page.click(".detail:visible .close");

  await page.getByRole("link", { name: "tl_ucp dbt" }).click();
  assert.match(await page.innerText(".detail:visible"), /<script>alert\(1\)<\/script>/);
  await page.click(".detail:visible .close");
  assert.strictEqual(await page.locator(".detail:visible").count(), 0);
  assert.strictEqual(requests.length, 1);
  await browser.close();
  console.log("the report works in Chromium");
})();
