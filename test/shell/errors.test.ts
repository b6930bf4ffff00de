import { expect, test } from 'vitest';
import { freeAddress } from '../services/support/network.ts';
import { useCommand } from './command.ts';

const { run, write } = useCommand();
const nobody = await freeAddress();
const url = `postgres://ann:hunter2@${nobody}/shop`;

write('towns.csv', 'town\nOslo\n');
write('loop.sql', 'source loop.sql');
write('utf16.sql', Buffer.from('\ufeffSELECT 1', 'utf16le'));
write('broken.json', '{"secret": hunter2}');
write('misspelt.json', '{"thread": 2}');
write('mistyped.json', '{"quiet": "no"}');
write('zero.json', '{"threads": 0}');

test.concurrent.each([
  ['a missing file', ['-q', "FROM 'absent.csv'"], 'absent.csv'],
  ['an unknown column', ['-q', "SELECT twon FROM 'towns.csv'"], 'twon'],
  ['bad SQL', ['-q', 'SELEC 1'], 'SELEC'],
  ['control characters in a bad value', ['-q', "SELECT (chr(27) || '[2J')::INT"], '\\x1b[2J'],
  ['a mistyped ATTACH', ['-q', `ATACH '${url}' AS pg`], 'ATACH'],
  ['a URL in the wrong place', ['-q', `SELECT 1 AS a '${url}'`], 'postgres://ann:***@'],
  ['an unreachable source', ['--source', `pg=${url}`, '-q', 'FROM pg.public.t'], "'pg'"],
  ['an unreachable coordinator', ['-i', nobody, '-q', 'SELECT 1'], nobody],
  ['a source of an unknown kind', ['--source', 'old=oracle://ann:hunter2@db'], "'old'"],
  ['a source without a name', ['--source', `${url}?sslmode=disable`], 'NAME=URL'],
  ['a misspelt flag', [`--sorce=pg=${url}`], '--sorce'],
  ['a stray argument', [url], 'unknown command'],
  ['a file as an argument', ['towns.csv'], `-q "FROM 'towns.csv'"`],
  ['a bad number', ['--daemons', '2x'], '--daemons'],
  ['an empty address', ['-i', ''], '--impalad'],
  ['a bad size', ['--cache_size', 'lots'], 'lots'],
  ['a bad delimiter', ['-B', '--output_delimiter', 'ab'], '--output_delimiter'],
  ['an unknown setting', ['-Q', 'speed=11'], 'speed'],
  ['an unknown dialect', ['--dialect', 'klingon'], 'klingon'],
  ['flags that exclude each other', ['-i', nobody, '--threads', '2'], '--threads'],
  ['a flag before its command', ['--threads', '2', 'demo'], '--threads'],
  ['a daemon without a coordinator', ['impalad'], '--coordinator'],
  ['a missing script', ['-f', 'absent.sql'], 'absent.sql'],
  ['a script that is not UTF-8', ['-f', 'utf16.sql'], 'utf16.sql: it is not UTF-8'],
  ['a configuration that is not JSON', ['--config', 'broken.json'], 'broken.json'],
  ['an unknown option in the configuration', ['--config', 'misspelt.json'], '"thread"'],
  ['a wrong type in the configuration', ['--config', 'mistyped.json'], '"quiet"'],
  ['a bad value in the configuration', ['--config', 'zero.json'], '"threads"'],
  ['an unknown format', ['--format', 'yaml'], 'jsonl'],
  ['an unknown database', ['-d', 'nowhere', '-q', 'SELECT 1'], 'nowhere'],
  ['an output file in no folder', ['-o', 'no/out.csv', '-q', 'SELECT 1'], 'no/out.csv: no such file'],
  ['an output file of a kind that is not written', ['-o', 'out.xls', '-q', 'SELECT 1'], '.xlsx'],
  ['a script that runs itself', ['-f', 'loop.sql'], '20 deep'],
  ['an unwritable profile', ['-B', '--quiet', '--profile_output', 'no/p.json', '-q', 'FROM range(0)'], 'no/p.json'],
])('%s gives one message that names it', async (_, args, named) => {
  const { status, stdout, stderr } = await run(args);
  expect(stderr).toContain(named);
  expect(stderr).toMatch(/^ERROR: /);
  expect(stderr).not.toMatch(/hunter2|\n\s+at |\nERROR/);
  expect(stdout).toBe('');
  expect(status).toBeGreaterThan(0);
});
