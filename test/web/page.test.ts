import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { read } from '@e965/xlsx';
import { describe, expect, test } from 'vitest';
import { useCommand } from '../shell/command.ts';
import { useBrowser } from './browser.ts';
import { ENDLESS, eventually, FAILS_LATE, PASSWORD, statusOf, TOKENS, useServers } from './support.ts';

const [{ data, url, daemons, get, post }, open] = await Promise.all([useServers(['a', 'b']), useBrowser()]);
const MARKUP = '<img src=x onerror=alert(1)>';
mkdirSync(join(data, 'halves'));
writeFileSync(join(data, 'sales.csv'), 'region,total\nNorth,10\nSouth,40\nEast,20\n');
writeFileSync(join(data, `${MARKUP}.csv`), `${MARKUP},n\n${MARKUP},1\n`);
writeFileSync(join(data, 'halves/large.csv'), `n\n${Array.from({ length: 9000 }, (_, n) => n).join('\n')}\n`);
writeFileSync(join(data, 'halves/small.csv'), 'n\n1\n2\n');

async function signedIn(token = TOKENS.ana) {
  const ui = await open(url);
  await ui.page.getByLabel('Password or token').fill(token);
  await ui.button('Sign in').click();
  return ui;
}

describe.skipIf(!open)('the page', () => {
  test('says which lines of a file were skipped', async () => {
    writeFileSync(join(data, 'titled.csv'), 'Sales in May\n\nregion,total\nNorth,10\n');
    const { page, run, cells } = await signedIn();
    await run("FROM 'titled.csv'");
    expect(await cells()).toEqual([['North', '10']]);
    await page.getByText(/Skipped line 1 \(title\) of '.*titled.csv'/).waitFor();
  });

  test('signs in, keeps its session over a reload, and keeps no password', async () => {
    const { page, button, run, cells, editor } = await open(url);
    await page.getByLabel('User').fill('ana');
    await page.getByLabel('Password or token').fill('wrong');
    await button('Sign in').click();
    expect(await page.getByRole('alert').textContent()).toBe('The user name or password is wrong');
    await page.getByLabel('Password or token').fill(PASSWORD);
    await button('Sign in').click();
    const script =
      "CREATE TEMP TABLE kept AS FROM 'sales.csv'; SET dialect = impala; SELECT 'a\\';b' FROM kept LIMIT 1;";
    expect(await run(script)).toMatch(/^Statement 3: 1 row/);
    expect(await cells()).toEqual([["a';b"]]);
    await button('kept').waitFor();
    await page.reload();
    expect(await editor.textContent()).toBe(script);
    await run('SELECT sum(total), "text" FROM kept');
    expect(await cells()).toEqual([['70', 'text']]);
    await editor.fill("ATTACH 'mysql://me:hunter2@db/shop' AS shop");
    expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage, document.cookie]))).not.toMatch(
      /hunter2|ssword|Basic/,
    );
    const authorization = await page.evaluate(() => JSON.parse(sessionStorage.getItem('ticket')));
    expect(await statusOf(url, 'GET /api/queries', { authorization })).toBe(200);
    await button('Sign out').click();
    await button('Sign in').waitFor();
    await eventually(async () => expect(await statusOf(url, 'GET /api/queries', { authorization })).toBe(401));
  });

  test("keeps a tab's text for its user when the login ends, and from the next user", async () => {
    const { page, button, editor, run, go } = await signedIn();
    const signInAgain = async (token: string): Promise<void> => {
      const authorization = await page.evaluate(() => JSON.parse(sessionStorage.getItem('ticket')));
      await statusOf(url, 'POST /api/logout', { authorization });
      await go('Daemons');
      await page.getByLabel('Password or token').fill(token);
      await button('Sign in').click();
      await go('Editor');
    };
    await run("SET dialect = impala; SELECT 'private'");
    await signInAgain(TOKENS.ana);
    expect(await editor.textContent()).toContain('private');
    await signInAgain(TOKENS.operator);
    expect(await editor.textContent()).not.toContain('private');
    expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toMatch(/private|impala/);
  });

  test('runs the statement that is highlighted after "Open in the editor"', async () => {
    const { page, button, editor, run, go, cells } = await signedIn();
    await run("SELECT 'opened'");
    await editor.fill("SELECT 'draft' -- the end;");
    await editor.press('Control+a');
    await go('Queries');
    await page.locator('.queries').getByText("SELECT 'opened'").click();
    await button('Open in the editor').click();
    await eventually(async () => expect(await page.evaluate(() => String(getSelection()))).toBe("SELECT 'opened'"));
    // A click elsewhere takes the browser's selection away, but not the editor's.
    await page.locator('.hint').click();
    const [highlight, line] = await Promise.all(
      ['.cm-selectionBackground', '.cm-line >> nth=-1'].map((selector) => page.locator(selector).boundingBox()),
    );
    expect(Math.abs(highlight.y - line.y)).toBeLessThan(line.height / 2);
    const sqlOfRun = async (): Promise<string> => {
      const [request] = await Promise.all([page.waitForRequest(/format=events/), button('Run').click()]);
      await button('Run').waitFor();
      return request.postDataJSON().sql;
    };
    expect(await sqlOfRun()).toBe("SELECT 'opened'");
    await eventually(async () => expect(await cells()).toEqual([['opened']]));
    await editor.press('Control+Home');
    expect(await sqlOfRun()).toBe("SELECT 'draft'");
  });

  test('browses sources, and completes keywords, functions, tables, columns and paths', async () => {
    const { page, button, editor, cells, run } = await signedIn();
    await button(/^sales.csv/).click();
    await button(/^total\s*bigint/).waitFor();
    await button('Preview sales.csv').click();
    await eventually(async () => expect(await cells()).toContainEqual(['South', '40']));
    await run('CREATE TEMP VIEW oddments AS SELECT 1');
    for (const [before, after, completed] of [
      ['SELEC', '', 'SELECT'],
      ['SELECT strfti', '', 'SELECT strftime'],
      ['FROM odd', '', 'FROM oddments'],
      ['FROM information_schema.colu', '', 'FROM information_schema.`columns`'],
      ['SELECT s.reg', " FROM 'sales.csv' s", 'SELECT s.region'],
      ["FROM 'halves/sm", "'", "FROM 'halves/small.csv"],
      ['FROM sales', '', "FROM 'sales.csv'"],
      ["FROM 'hal", "'", "FROM 'halves/"],
      ['SELECT "tot', `" FROM 'sales.csv'`, 'SELECT "total'],
      ['SELECT q.o', ' FROM (SELECT 1 AS one) q', 'SELECT q.one'],
    ]) {
      await editor.fill(before + after);
      for (const _ of after) await editor.press('ArrowLeft');
      await eventually(async () => {
        await editor.press('Control+Space');
        await page.getByRole('option').first().click({ timeout: 3000 });
        expect(await editor.textContent()).toBe(completed + after);
      });
    }
  });

  test('shows markup in data, names, plans and errors as text', async () => {
    const { page, run, cells, show, go, button } = await signedIn();
    const showsAsText = async (selector: string) => {
      await page.locator(selector, { hasText: MARKUP }).first().waitFor();
      expect(await page.locator('img[src=x]').count()).toBe(0);
    };
    await button(/^<img/).click();
    await showsAsText('.tree li li li');
    await run(`SELECT error('${MARKUP}')`);
    await showsAsText('.problem');
    await run(`FROM '${MARKUP}.csv'`);
    expect(await cells()).toEqual([[MARKUP, '1']]);
    await showsAsText('.grid thead');
    await show('Chart');
    await page.locator('.plot svg').hover();
    await showsAsText('.tooltip');
    await show('Plan');
    await showsAsText('.operator');
    await go('Queries');
    await showsAsText('.queries');
    const policy = (await fetch(url)).headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*require-trusted-types-for 'script'/);
  });

  test('sorts and draws rows, and downloads all of them or nothing', async () => {
    const { page, run, cells, show, button, download } = await signedIn();
    await run("FROM 'sales.csv' UNION ALL SELECT '=1+1', 80");
    await button(/^total/).click();
    expect((await cells()).map(([, total]) => total)).toEqual(['10', '20', '40', '80']);
    expect(String(await download(/^CSV/))).toBe(
      "\ufeffregion,total\r\nNorth,10\r\nSouth,40\r\nEast,20\r\n'=1+1,80\r\n",
    );
    const [sheet] = Object.values(read(await download(/^Excel/)).Sheets);
    expect([sheet.A5.t, sheet.A5.v, sheet.A5.f]).toEqual(['s', '=1+1', undefined]);
    await show('Chart');
    const heights = await page.locator('.bar').evaluateAll((bars) => bars.map((bar) => bar.getBBox().height));
    expect(heights.map((height) => Math.round(height / heights[0]))).toEqual([1, 4, 2, 8]);
    await show('Line');
    expect(await page.locator('.line').evaluate((line) => line.points.length)).toBe(4);

    await show('Table');
    await run(`SET timezone='Europe/Oslo';
      SELECT unnest(['2026-10-25 01:10Z', '2026-10-25 00:30Z'])::TIMESTAMPTZ AS moment`);
    await button(/^moment/).click();
    expect((await cells()).flat()).toEqual(['2026-10-25 02:30:00+02', '2026-10-25 02:10:00+01']);
    expect(await run('SELECT 9007199254740992 + i AS id FROM range(12000) t(i)')).toMatch(
      /^Only the first 10,000 rows/,
    );
    await page.locator('.grid').evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
    await eventually(async () => expect((await cells()).at(-1)).toEqual(['9007199254750991']));
    expect(
      String(await download(/^CSV/))
        .split('\r\n')
        .slice(12_000),
    ).toEqual(['9007199254752991', '']);

    await run(FAILS_LATE);
    await button('Download').click();
    await button(/^Arrow/).click();
    expect(await page.getByRole('alert').textContent()).toMatch(/^Nothing was saved.*ran aground/);
  });

  test("lists and cancels a user's own queries", async () => {
    const { page, start, button, go } = await signedIn(TOKENS.bob);
    await start(ENDLESS);
    await eventually(async () => expect(await get('bob', '/api/queries')).toMatchObject([{ state: 'running' }]));
    await button('Cancel').click();
    expect(await page.getByRole('alert').textContent()).toBe('The query was cancelled');
    const answer = post('bob', { sql: `${ENDLESS} WHERE 'elsewhere' > ''` });
    await go('Queries');
    await page
      .getByRole('row', { name: /elsewhere/ })
      .getByRole('button', { name: 'Cancel' })
      .click();
    expect(await (await answer).json()).toMatchObject({ code: 'CANCELLED' });
    const states = page.getByRole('region', { name: 'Past' }).locator('.badge');
    await eventually(async () => expect(await states.allTextContents()).toEqual(['cancelled', 'cancelled']));
  });

  test('explains a query with its plan, skew and retries, and shows the daemons', async () => {
    const { page, run, start, show, go } = await signedIn();
    await run("SET join_distribution = shuffle; SELECT DISTINCT n FROM 'halves'");
    await show('Plan');
    expect(await page.getByLabel('Fragment F01').textContent()).toMatch(
      /^SCAN.*halves9,002 rows · 43.9 kB.*F01 ×2[\d.]+ m?s9,002 rows/,
    );
    expect(await page.locator('.edge.between').count()).toBe(1);
    await show('Timeline');
    expect(await page.locator('.skew tbody td').nth(1).textContent()).toMatch(/^2 to 9,000skew 2.0× on [ab]$/);

    await go('Daemons');
    expect(await page.getByRole('article', { name: 'a', exact: true }).textContent()).toMatch(
      /^areadyMemory[\d.]+ [MG]B of 1.0 GB.*Hot tier.* of 375.0 MB.*Cache0 B of 10.0 GBLocality100% of/,
    );

    await go('Editor');
    await eventually(async () => {
      await run("SELECT DISTINCT n FROM 'halves'");
      await show('Plan');
      expect(await page.getByLabel('Fragment F01').textContent()).toContain('9,002 rows · 43.9 kB · 100% hot');
    });
    await show('Timeline');
    await start("SELECT sum(hash(i)) FROM 'halves', range(n, 100000000000) t(i)");
    const spansOn = (name: string) =>
      page.getByRole('region', { name, exact: true }).locator('.span').allTextContents();
    await eventually(async () => expect((await spansOn('b')).join()).toMatch(/running/));
    await daemons.pop().close();
    await eventually(async () => expect((await spansOn('b')).join()).toMatch(/lost/));
    await eventually(async () => expect((await spansOn('a')).join()).toMatch(/retry running/));
    expect(await page.locator('.banner').textContent()).toMatch(/Daemon b .* runs again on a/);
  });
});

// Only on Linux can a test choose the browser that opens.
describe.skipIf(!open || process.platform !== 'linux')('springbok ui', () => {
  const command = useCommand();

  test("serves the user's own files, to nobody without its token", async () => {
    // It stands for the desktop's browser, and notes what every user of the machine could see of its start.
    writeFileSync(join(command.folder, 'browser'), '#!/bin/sh\necho "$1" > opened\n', { mode: 0o755 });
    const ui = command.start(['ui', '-Q', 'timezone=Asia/Tokyo'], {
      env: {
        XDG_CURRENT_DESKTOP: 'X-Generic',
        DISPLAY: '',
        WAYLAND_DISPLAY: '',
        BROWSER: join(command.folder, 'browser'),
      },
    });
    const [, base, token] = await ui.says(/(http:\/\/127\.0\.0\.1:\d+\/)#token=(\S+)/);
    const opened = await eventually(() => new URL(readFileSync(join(command.folder, 'opened'), 'utf8')));
    expect([opened.href.includes(token), statSync(opened).mode & 0o777]).toEqual([false, 0o600]);

    const { page, run, cells } = await open(opened.href);
    await run(`SELECT count(*), current_setting('TimeZone') FROM '${join(data, 'sales.csv')}'`);
    expect(await cells()).toEqual([['3', 'Asia/Tokyo']]);
    expect(page.url()).toBe(base);
    expect(await (await open(base)).page.getByRole('alert').textContent()).toMatch(/^Open the link/);

    const authorization = `Bearer ${token}`;
    for (const [route, headers, status] of [
      ['POST api/login', { authorization }, 200],
      ['POST api/query', {}, 401],
      ['POST statement', {}, 401],
      ['POST heartbeat', {}, 404],
      ['POST api/query', { authorization, origin: 'http://127.0.0.1:1' }, 403],
      ['GET api/queries', { authorization, host: 'elsewhere.test' }, 403],
    ] as const) {
      expect(await statusOf(base, route, headers), route).toBe(status);
    }
    expect((await ui.stop('SIGINT')).status).toBe(0);
  });
});
