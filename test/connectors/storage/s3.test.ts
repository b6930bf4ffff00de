import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { S3 } from '@aws-sdk/client-s3';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { writerFor } from '../../../connectors/storage/index.ts';
import { requireService } from '../../services/index.ts';
import { removeFromS3, uploadToS3, withS3 } from '../../support/upload.ts';
import { objectStorageSuite, SLOW_DOWN } from './object-suite.ts';
import { LARGE } from './suite.ts';
import * as t from './support.ts';

const env = await requireService('s3');

describe.skipIf(!env)('S3', () => {
  if (!env) return;
  const Bucket = t.uniqueName();
  const root = `s3://${Bucket}`;
  const large = `${root}/large`;
  const absent = `${import.meta.dirname}/absent`;
  const noOtherSettings = Object.keys(process.env).flatMap((name) => (/^AWS_(?!SDK)/.test(name) ? [[name]] : []));
  const { interceptWith } = objectStorageSuite({
    name: 's3',
    root,
    env: {
      ...Object.fromEntries(noOtherSettings),
      ...env,
      AWS_CONFIG_FILE: absent,
      AWS_SHARED_CREDENTIALS_FILE: absent,
    },
    address: new URL(env.AWS_ENDPOINT_URL).host,
    upload: (folder) => uploadToS3(env, folder, root),
    remove: (location) => removeFromS3(env, location),
    async shortenPages() {
      // A request's signature covers its query, so a proxy cannot ask for small pages.
      const { S3, ListObjectsV2Command } = await import('@aws-sdk/client-s3');
      const spy = vi.spyOn(S3.prototype, 'listObjectsV2').mockImplementation(function (this: S3, input) {
        return this.send(new ListObjectsV2Command({ ...input, MaxKeys: 7 }));
      });
      onTestFinished(() => spy.mockRestore());
      return () => spy.mock.calls.length;
    },
    putObject: (Key, Body, ContentEncoding) =>
      withS3(env, (s3) => s3.putObject({ Bucket, Key, Body, ContentEncoding, ContentLength: Body.length })),
  });

  it('reads s3a:// locations with no region set', async () => {
    t.stubEnv({ AWS_REGION: undefined });
    expect(t.digest(await t.readWhole(`s3a://${Bucket}/large`))).toBe(t.digest(LARGE));
  });

  it('addresses buckets by path on an endpoint that has a host name', async () => {
    t.stubEnv({ AWS_ENDPOINT_URL: env.AWS_ENDPOINT_URL.replace('127.0.0.1', 'localhost') });
    expect(await t.stat(large)).toMatchObject({ size: LARGE.length });
  });

  it('takes its keys and region from a profile', async () => {
    const profile = `[profile lake]\nregion=eu-north-1\naws_access_key_id=${env.AWS_ACCESS_KEY_ID}
aws_secret_access_key=${env.AWS_SECRET_ACCESS_KEY}\n`;
    const signatures: unknown[] = [];
    await interceptWith(({ headers }, forward) => {
      signatures.push(headers.authorization);
      return forward();
    });
    await t.withFiles({ profile }, async (folder) => {
      t.stubEnv({ AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined, AWS_REGION: undefined });
      t.stubEnv({ AWS_PROFILE: 'lake', AWS_CONFIG_FILE: `${folder}/profile` });
      expect(await t.stat(large)).toMatchObject({ size: LARGE.length });
    });
    expect(signatures).toEqual([expect.stringContaining('/eu-north-1/')]);
  });

  it.each([301, 400])('moves to the region that a %i names, and stays there', async (status) => {
    const regions: unknown[] = [];
    await interceptWith(({ headers }, forward) => {
      regions.push(headers.authorization?.split('/')[2]);
      if (regions.at(-1) === 'eu-west-1') return forward();
      return { status, headers: { 'x-amz-bucket-region': 'eu-west-1' }, body: '' };
    });
    expect(t.digest(await t.readWhole(large))).toBe(t.digest(LARGE));
    expect(regions).toEqual(['us-east-1', 'eu-west-1', 'eu-west-1']);
  });

  const create = async (name: string, content: Buffer) =>
    (await writerFor(root)).put(`${root}/${name}`, content, 'create', t.newContext());

  it.each([1000, 17 << 20])('sends a checksum with %i bytes, and again if they are damaged', async (size) => {
    const content = t.sampleBytes(size);
    const matches: boolean[] = [];
    await interceptWith(async (request, forward) => {
      if (request.method !== 'PUT') return forward();
      const body = await buffer(request);
      matches.push(request.headers['content-md5'] === createHash('md5').update(body).digest('base64'));
      if (matches.length === 1) body[0] ^= 1;
      return forward(body);
    });
    expect(await create(`checked-${size}`, content)).toBe(true);
    expect(matches).toEqual(Array(size > 1000 ? 3 : 2).fill(true));
    expect(t.digest(await t.readWhole(`${root}/checked-${size}`))).toBe(t.digest(content));
  });

  it('uploads through SlowDown, and knows its own object after a lost reply', async () => {
    let requests = 0;
    await interceptWith(async (_, forward) => {
      if (++requests <= 3) return SLOW_DOWN;
      const reply = await forward();
      return requests === 4 ? { status: 500, body: '' } : reply;
    });
    expect(await create('once', Buffer.from('same'))).toBe(true);
    expect(await create('once', Buffer.from('same'))).toBe(false);
  });

  it.each([
    [{ AWS_SECRET_ACCESS_KEY: 'wrong-secret' }, 'rejected the credentials (SignatureDoesNotMatch)'],
    [{ AWS_ACCESS_KEY_ID: 'nobody' }, 'rejected the credentials (InvalidAccessKeyId)'],
    [{ AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined }, 'no usable AWS credentials'],
  ])('explains the credentials %o', async (settings, message) => {
    t.stubEnv(settings);
    const error = await t.expectFailure(t.stat(large), 'ACCESS_DENIED', large, message, 'AWS_ACCESS_KEY_ID');
    expect(error.message).not.toContain('wrong-secret');
  });

  it('refuses keys in the location without repeating them', async () => {
    const error = await t.expectFailure(t.stat(`s3://KEY:se/cret@${Bucket}/large`), 'INVALID_QUERY', large);
    expect(error.message).not.toMatch(/KEY|se\/cret/);
  });
});
