import { describe, expect, it } from 'vitest';
import { readBytes } from '../../../connectors/storage/index.ts';
import { requireService } from '../../services/index.ts';
import { removeFromS3, uploadToS3, withS3 } from '../../support/upload.ts';
import { objectStorageSuite } from './object-suite.ts';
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

  it('retries when it is told to slow down, but not for ever', async () => {
    const file = await t.fileAt(large);
    let refusals = 2;
    await interceptWith((_, forward) =>
      refusals-- > 0 ? { status: 503, body: '<Error><Code>SlowDown</Code><Message>Busy</Message></Error>' } : forward(),
    );
    const read = () => readBytes(file, { start: 0, end: file.size }, t.newContext());
    expect(t.digest(await read())).toBe(t.digest(LARGE));
    refusals = Infinity;
    await t.expectFailure(read(), 'UNAVAILABLE', large);
  });

  it('lists every page', async () => {
    // A page holds 1,000 keys, which take too long to upload. The proxy cuts the first real page short instead.
    const names = (await t.list(`${root}/odd`)).map(({ name }) => name);
    const short = await withS3(env, (s3) => s3.listObjectsV2({ Bucket, Prefix: 'odd/', Delimiter: '/', MaxKeys: 3 }));
    let pages = 0;
    await interceptWith(async (_, forward) => {
      const reply = await forward();
      if (++pages > 1) return reply;
      let kept = 0;
      const token = `<NextContinuationToken>${short.NextContinuationToken}</NextContinuationToken>`;
      const body = String(reply.body)
        .replace(/<CommonPrefixes>.*?<\/CommonPrefixes>/g, (element) => (++kept <= 3 ? element : ''))
        .replace('<IsTruncated>false', `${token}<IsTruncated>true`);
      return { status: 200, body };
    });
    expect((await t.list(`${root}/odd`)).map(({ name }) => name)).toEqual(names);
    expect(pages).toBe(2);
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
