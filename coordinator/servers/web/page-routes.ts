import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { packagePath } from '../../../base/index.ts';
import type { Call, Routes } from '../../../impalad/index.ts';

const assetPath = (name: string): string => packagePath(`dist/coordinator/servers/web/assets/${name}`);

const TYPES = { 'main.js': 'text/javascript', 'main.css': 'text/css', 'icon.svg': 'image/svg+xml' };

/** Only our own script runs, and it can turn no text into markup. The nonce is for the editor's style sheet. */
const policy = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; ');

async function sendPage({ response }: Call, needsLink: boolean): Promise<void> {
  const nonce = randomBytes(16).toString('base64url');
  const template = await readFile(assetPath('index.html'), 'utf8');
  const page = template.replace('STYLE_NONCE', nonce).replace('NEEDS_LINK', String(needsLink));
  const headers = { 'content-security-policy': policy(nonce), 'cross-origin-opener-policy': 'same-origin' };
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(page);
}

/** The page's files need no login, as they are the same for everyone. With `needsLink`, it offers no sign-in form. */
export function pageRoutes(needsLink: boolean): Routes {
  const assets = Object.entries(TYPES).map(([name, type]) => {
    const respond = async ({ response }: Call): Promise<void> => {
      const content = await readFile(assetPath(name));
      response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(content);
    };
    return [`GET /${name}`, { maxMiB: 0, respond }];
  });
  return { 'GET /': { maxMiB: 0, respond: (call) => sendPage(call, needsLink) }, ...Object.fromEntries(assets) };
}
