import { createRequire } from 'node:module';
import { Command, type Option } from 'commander';
import type { BenchOptions } from './commands/bench.ts';
import { resolveOptions } from './config-file.ts';
import { benchOptions, coordinatorOptions, impaladOptions, shellOptions, uiOptions } from './flags.ts';
import { reportError } from './messages.ts';
import type { CoordinatorOptions, ImpaladOptions, ShellOptions, UiOptions } from './options.ts';

const EXAMPLES = `
Examples:
  springbok -q "SELECT region, sum(total) FROM 'orders/*.parquet' GROUP BY ALL"
  springbok -q "FROM 'sales.csv' JOIN 'targets.xlsx' USING (rep_id)" -o joined.xlsx
  springbok --var year=2026 -f report.sql -o report.csv
  springbok --format jsonl -q "FROM 'events.parquet'" | head
  springbok --source mongo=mongodb://localhost:27017 -q "FROM mongo.shop.customers LIMIT 5"
  springbok --daemons 3 -q "SELECT count(*) FROM 'hdfs://namenode/warehouse/orders'"

A cluster:
  springbok coordinator --allow /data
  springbok impalad --coordinator 127.0.0.1:21050
  springbok -i 127.0.0.1:21050`;

const USAGE_EXIT_STATUS = 2;

function withOptions(command: Command, options: readonly Option[]): Command {
  for (const option of options) command.addOption(option);
  return command;
}

/** Commander quotes the argument at fault, and a URL in it may hold a password. */
function usageMessage(text: string): string {
  return text
    .replace(/^error: /, '')
    .replace(/^(unknown option '[^=']*)=.*'/s, "$1'")
    .replace(/( argument '[^':]*:).*(' is invalid\.)/s, '$1...$2')
    .trimEnd();
}

/** Each command's code loads when it runs, so that `--help` and a bad flag never wait for the engine. */
export function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('springbok/package.json');
  const program = withOptions(new Command('springbok'), shellOptions())
    .description(`${description}.\nWith no statements to run, it opens a shell.`)
    .version(version, '-v, --version')
    .addHelpText('after', EXAMPLES)
    .helpCommand(true)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text) => reportError(usageMessage(text)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode && USAGE_EXIT_STATUS))
    .hook('preSubcommand', (_, subcommand) => {
      const [name] = Object.keys(program.opts());
      if (name) program.error(`options such as --${name} must come after '${subcommand.name()}'`);
    });

  withOptions(program.command('ui'), uiOptions())
    .description('open the web page, on an engine in this process')
    .action(async (_, command: Command) => {
      const options = await resolveOptions<UiOptions>(command);
      await (await import('./commands/ui.ts')).runUi(options);
    });
  withOptions(program.command('coordinator'), coordinatorOptions())
    .description('serve queries, on the daemons that register')
    .action(async (_, command: Command) => {
      const options = await resolveOptions<CoordinatorOptions>(command);
      await (await import('./commands/servers.ts')).runCoordinator(options);
    });
  withOptions(program.command('impalad'), impaladOptions())
    .description('run one daemon of a cluster')
    .action(async (_, command: Command) => {
      const options = await resolveOptions<ImpaladOptions>(command);
      await (await import('./commands/servers.ts')).runImpalad(options);
    });
  withOptions(program.command('bench'), benchOptions())
    .description('time your own queries')
    .argument('<folder>', 'a folder of .sql files, or one file')
    .action(async (folder: string, _, command: Command) => {
      const options = await resolveOptions<BenchOptions>(command);
      await (await import('./commands/bench.ts')).runBench(folder, options);
    });
  program
    .command('hash-password')
    .description("read a password from standard input, and print its hash for the coordinator's users")
    .action(async () => (await import('./commands/credentials.ts')).runHashPassword());
  program
    .command('new-token')
    .description("print a new token, and its hash for the coordinator's users")
    .action(async () => (await import('./commands/credentials.ts')).runNewToken());
  program
    .command('demo')
    .description('join Parquet, CSV, JSON and Excel sample data on two daemons')
    .action(async () => (await import('./commands/demo.ts')).runDemo());

  // Set last, or the subcommands would inherit it.
  return program.allowExcessArguments().action(async () => {
    const [stray] = program.args;
    if (stray !== undefined) {
      const start = /^[^:]{0,40}/s.exec(stray)?.[0];
      const advice = /^[^:']+\.(?!sql$)\w+$/i.test(stray)
        ? `To see a file, run: springbok -q "FROM '${stray}'"`
        : 'SQL goes in quotes after -q, and a script after -f';
      program.error(`unknown command '${start}'. ${advice}`);
    }
    const options = await resolveOptions<ShellOptions>(program);
    await (await import('./commands/shell.ts')).runShell(options);
  });
}
