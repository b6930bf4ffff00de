import { SpringbokError } from '../../kernel/index.ts';

// Digits and a slash are a port, with the @ somewhere in the path.
const URL_PASSWORD = /(?<=:\/\/[^\s:/@']{0,256}:)(?!\d+\/)[^\s']{1,2048}(?=@)|(?<=[?&]password=)[^\s'&]+/gi;

export function withoutPasswords(text: string): string {
  return text.replace(URL_PASSWORD, '***');
}

/** A mistyped ATTACH reaches the kernel, whose errors quote the statement. Their excerpt may cut a URL anywhere. */
export function hidePasswords(error: SpringbokError, sql: string): SpringbokError {
  if (sql.search(URL_PASSWORD) < 0) return error;
  const message = withoutPasswords(error.message.replace(/\s*\n\s*LINE \d+: .*$/s, ''));
  return message === error.message ? error : new SpringbokError(error.code, message);
}
