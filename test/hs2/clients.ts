import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder } from '../services/support/cache.ts';
import { type Command, findTool, MissingToolError, run, unlessToolMissing } from '../services/support/tools.ts';

const HIVE_VERSION = '4.0.1';
// Listed whole, to leave out impala-shell's `kerberos`, which only a Kerberos login imports and which needs MIT's headers.
const PYTHON_PACKAGES = [
  'impala-shell==4.6.0',
  'impyla==0.24.0',
  'bitarray==3.11.0',
  'prettytable==2.5.0',
  'pure-sasl==0.6.2',
  'sasl==0.4a1',
  'six==1.17.0',
  'sqlparse==0.3.1',
  'thrift==0.24.0',
  'thrift_sasl==0.4.3',
  'wcwidth==0.2.14',
];
const PYTHON_REMEDY = 'apt-get install python3 python3-pip python3-dev g++ libsasl2-dev libsasl2-modules';

async function installPythonClients() {
  const python = findTool('python3', PYTHON_REMEDY);
  const digest = createHash('sha256')
    .update(PYTHON_PACKAGES + (await run([python, '--version'])))
    .digest('hex');
  const folder = await cachedFolder(`impala-clients-${digest.slice(0, 8)}`, async (target) => {
    findTool('g++', PYTHON_REMEDY);
    if (!existsSync('/usr/include/sasl/sasl.h')) throw new MissingToolError('Cyrus SASL', PYTHON_REMEDY);
    const install = ['install', '--quiet', '--no-deps', '--no-compile', `--target=${target}`, ...PYTHON_PACKAGES];
    await run([python, '-m', 'pip', ...install], { env: { CFLAGS: '-O0 -g0', CXXFLAGS: '-O0 -g0' } });
  });
  // The shell keeps its history and reads its settings in the home folder.
  const env = { PYTHONPATH: folder, PYTHONUTF8: '1', PYTHONUNBUFFERED: '1', HOME: folder };
  return {
    python,
    env,
    impalaShell: (args: string[]) => start([python, join(folder, 'bin/impala-shell'), ...args], env),
    impyla: (args: string[]) => run([python, join(import.meta.dirname, 'impyla_client.py'), ...args], { env }),
  };
}

async function installJdbc() {
  const java = findTool('java', 'apt-get install default-jdk-headless');
  findTool('javac', 'apt-get install default-jdk-headless');
  const folder = await cachedFolder(`hive-jdbc-${HIVE_VERSION}`, (cwd) => {
    const artifact = `-Dartifact=org.apache.hive:hive-jdbc:${HIVE_VERSION}:jar:standalone`;
    const maven = findTool('mvn', 'apt-get install maven');
    return run([maven, '--batch-mode', '--quiet', 'dependency:copy', artifact, '-DoutputDirectory=.'], { cwd });
  });
  const options = [
    '-XX:TieredStopAtLevel=1',
    '-Dfile.encoding=UTF-8',
    '-Dstdout.encoding=UTF-8',
    '-Duser.timezone=UTC',
  ];
  const program = ['-cp', join(folder, '*'), join(import.meta.dirname, 'JdbcClient.java')];
  return (args: string[]) => run([java, ...options, ...program, ...args]);
}

function start([program, ...args]: Command, env: Record<string, string>) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  return Object.assign(ended, { child, output });
}

export const requirePythonClients = () => unlessToolMissing('impala-shell and impyla', installPythonClients);
export const requireJdbc = () => unlessToolMissing("Hive's JDBC driver", installJdbc);
