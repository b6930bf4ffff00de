import { SpringbokError } from '../../../base/index.ts';
import { borrowedLogin, ENVIRONMENT_OPTION, usesEnvironment } from '../own-login.ts';

export interface SourceUrl {
  /** Without the options that are ours. */
  readonly driverUrl: string;
  /** Without the password and the options, of which several are secrets. */
  readonly displayUrl: string;
  /** How many documents of a collection its columns are checked against, if the URL says so. */
  readonly sampleSize: number | undefined;
}

export const WIDEN_SAMPLE = "Add sampleSize=all, or a larger number, to the options of the source's URL";

/** Other mechanisms take a cloud's credentials, a Kerberos ticket or a certificate from the host. */
const PASSWORD_MECHANISM = /^(DEFAULT|PLAIN|SCRAM-SHA-\d+)$/i;

export function invalidUrl(source: string, cause: string): SpringbokError {
  return new SpringbokError('INVALID_QUERY', `The URL of source '${source}' is not valid: ${cause}`);
}

export function parseUrl(source: string, url: string): SourceUrl {
  // The driver would take part of such a password for a host, and name it in its errors.
  if (!/^[^/]*\/\/([^@/?]*@)?[^@]*$/.test(url)) {
    throw invalidUrl(source, 'write @, / and ? in a password or an option as %40, %2F and %3F');
  }
  const [address = '', ...query] = url.replace(/^[^:]*/, (scheme) => scheme.toLowerCase()).split('?');
  const options = query.join('?').split('&');
  const ours = options.find((option) => /^sampleSize=/i.test(option));
  const size = ours?.slice('sampleSize='.length);
  if (size !== undefined && !/^(all|[1-9]\d{0,14})$/i.test(size)) {
    throw invalidUrl(source, "sampleSize must be a positive whole number or 'all'");
  }
  const decoded = new URLSearchParams(query.join('?'));
  const borrows = ([name, value]: [string, string]): boolean =>
    name.toLowerCase() === 'authmechanism' && !PASSWORD_MECHANISM.test(value);
  if (!usesEnvironment(decoded) && [...decoded].some(borrows))
    throw borrowedLogin(`The authMechanism of source '${source}'`);
  const theirs = options.filter(
    (option) => option !== ours && option !== '' && !option.startsWith(`${ENVIRONMENT_OPTION}=`),
  );
  const has = (name: string): boolean => theirs.some((option) => option.toLowerCase().startsWith(name.toLowerCase()));
  const defaults = Object.entries({ serverSelectionTimeoutMS: 4000, connectTimeoutMS: 4000, appName: 'springbok' })
    .filter(([name]) => !has(name))
    .map(([name, value]) => `${name}=${value}`);
  return {
    driverUrl: `${address}?${[...theirs, ...defaults].join('&')}`,
    displayUrl: address.replace(/:[^/]*@/, '@'),
    sampleSize: size === undefined ? undefined : Number(size) || Number.POSITIVE_INFINITY,
  };
}
