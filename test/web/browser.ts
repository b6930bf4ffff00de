import { readFileSync } from 'node:fs';
import { chromium, type Page } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { findTool, unlessToolMissing } from '../services/support/tools.ts';

const FLAGS = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);

function helpersFor(page: Page) {
  const editor = page.getByRole('textbox', { name: 'SQL' });
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  const start = async (sql: string) => {
    await editor.fill(sql);
    await button('Run').click();
  };
  return {
    page,
    editor,
    button,
    start,
    /** Gives the status line once the script has ended. */
    async run(sql: string) {
      await Promise.all([
        page.waitForRequest((request) => /"maxRows":10000/.test(request.postData() ?? '')),
        start(sql),
      ]);
      await button('Run').waitFor();
      return page.getByRole('status').textContent();
    },
    show: (name: string) => page.getByRole('tab', { name, exact: true }).click(),
    go: (name: string) => page.getByRole('link', { name, exact: true }).click(),
    cells: () =>
      page
        .locator('.grid tbody tr')
        .evaluateAll((rows) => rows.map((row) => [...row.querySelectorAll('td')].map((cell) => cell.textContent))),
    async download(format: RegExp) {
      await button('Download').click();
      const [download] = await Promise.all([page.waitForEvent('download'), button(format).click()]);
      return readFileSync(await download.path());
    },
  };
}

/** Gives what opens a page in a new profile. Its test fails on a script's error, a breach of the policy, or a request elsewhere. */
export async function useBrowser() {
  const executablePath = await unlessToolMissing('Chromium', async () =>
    findTool('chromium', 'apt-get install chromium'),
  );
  if (!executablePath) return undefined;
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  afterAll(() => browser.close());
  return async (url: string) => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    const faults: string[] = [];
    page.setDefaultTimeout(90_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()));
    // When text is typed over a selection, Chromium itself tries to set a style attribute.
    page.on(
      'console',
      (message) =>
        /^(?!.*style attributes).*(Content Security|Trusted)/is.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      'request',
      (request) => /^(blob:|file:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return helpersFor(page);
  };
}
