import type { QueryProfile, Session } from '../coordinator/index.ts';
import type { ShellOptions } from './options.ts';
import type { Pager } from './output/destination.ts';
import type { Script } from './script.ts';
import { Variables } from './variables.ts';

/** What only a shell with a person at its prompt has. */
export interface Prompt {
  readonly history: readonly string[];
  openPager(signal: AbortSignal): Pager | undefined;
  /** Gives the terminal to another program until that ends. */
  runProgram(command: string): Promise<void>;
  /** Opens the last statement in the user's editor, and puts the outcome at the next prompt. */
  edit(): Promise<void>;
  connect(address: string, signal: AbortSignal): Promise<void>;
}

/** All that lasts from one statement to the next. */
export class Shell {
  session: Session;
  readonly startOptions: ShellOptions;
  /** With what SET has changed. */
  options: ShellOptions;
  readonly variables: Variables;
  prompt: Prompt | undefined;
  lastProfile: QueryProfile | undefined;
  /** The last result's statement, if that was a listing or a plan, which do not become `_`. */
  lastListing: string | undefined;
  /** Once set, this stays set, or `_` would be an older result than the last. */
  keepsResults = false;
  hasQuit = false;

  constructor(session: Session, options: ShellOptions) {
    this.session = session;
    this.startOptions = options;
    this.options = options;
    this.variables = new Variables(options.var ?? {});
  }
}

export interface BuiltinContext {
  readonly shell: Shell;
  readonly signal: AbortSignal;
  /** The command was typed at the prompt, and is in no script. */
  readonly isTyped: boolean;
  runScript(script: Script): Promise<void>;
  /** With `output`, the result goes there instead of where other results go. */
  runSql(sql: string, output?: Pick<ShellOptions, 'format' | 'output_file'>): Promise<void>;
  /** Completes the output so far, before `next` takes over. */
  endOutput(next: ShellOptions): Promise<void>;
}

export type Builtin = (argument: string, context: BuiltinContext) => Promise<void>;
