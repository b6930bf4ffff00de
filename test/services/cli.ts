import { type ServiceName, serviceNames } from './catalog.ts';
import { down, up } from './lifecycle.ts';

const commands = new Map([
  ['up', printExports],
  ['down', down],
]);

async function printExports(name: ServiceName): Promise<void> {
  for (const [key, value] of Object.entries(await up(name))) {
    console.log(`export ${key}='${value.replaceAll("'", `'\\''`)}'`);
  }
}

function isServiceName(name: string): name is ServiceName {
  return serviceNames.some((known) => known === name);
}

const [commandName = '', ...names] = process.argv.slice(2);
const command = commands.get(commandName);
if (!command || !names.every(isServiceName)) {
  console.error(`Usage: npm run --silent services -- up|down [${serviceNames.join('|')}]...`);
  process.exit(2);
}

// In the catalog's order, so that the exports of yarn replace those of hdfs.
for (const name of serviceNames.filter((known) => names.length === 0 || names.includes(known))) {
  // One service that cannot start should not withhold the others.
  await command(name).catch((error: Error) => {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  });
}
