import type { ListenOptions } from '../../impalad/index.ts';
import { SpringbokError } from '../../kernel/index.ts';
import { Engine, type EngineOptions } from '../engine.ts';
import type { StatementRequest } from '../request.ts';
import { DEFAULT_SETTINGS } from '../settings.ts';

export interface CoordinatorOptions extends Omit<EngineOptions, 'sharesFiles'>, ListenOptions {}

export interface Coordinator {
  readonly host: string;
  readonly port: number;
  close(): Promise<void>;
}

function completed({ sql, state, output = 'arrow' }: Partial<StatementRequest>): StatementRequest {
  if (typeof sql !== 'string') throw new SpringbokError('INVALID_QUERY', 'The request has no "sql" text');
  return {
    sql,
    output,
    state: { settings: { ...DEFAULT_SETTINGS, ...state?.settings }, sources: state?.sources ?? {} },
  };
}

/** Serves clients and daemons on one port. */
export async function startCoordinator(options: CoordinatorOptions): Promise<Coordinator> {
  const engine = await Engine.start({ ...options, admission: options.admission ?? {} });
  try {
    const { host, port } = await engine.listen(options, {
      'GET /health': { handle: async () => ({ daemons: engine.cluster.members.length }) },
      'POST /statement': {
        token: options.secret,
        handle: (request: Partial<StatementRequest>, signal) => engine.execute(completed(request), signal),
      },
    });
    return { host, port, close: () => engine.close() };
  } catch (error) {
    await engine.close();
    throw error;
  }
}
