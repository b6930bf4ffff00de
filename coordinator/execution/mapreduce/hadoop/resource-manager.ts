import { SpringbokError, throwIfCancelled } from '../../../../base/index.ts';
import { backOff, reasonOf, waitFor } from '../../../../connectors/index.ts';
import type { HadoopSettings } from './settings.ts';

export interface Application {
  readonly id: string;
  readonly state: 'NEW' | 'NEW_SAVING' | 'SUBMITTED' | 'ACCEPTED' | 'RUNNING' | 'FINISHED' | 'FAILED' | 'KILLED';
  /** A FINISHED application may have failed. */
  readonly finalStatus: 'UNDEFINED' | 'SUCCEEDED' | 'FAILED' | 'KILLED' | 'ENDED';
  /** From 0 to 100. */
  readonly progress: number;
  readonly diagnostics: string;
}

const ROUNDS_AT_FIRST = 3;
/** About a minute: running jobs outlive a failover or a restart. */
const ROUNDS_ONCE_SEEN = 35;

export function hasEnded({ state }: Application): boolean {
  return state === 'FINISHED' || state === 'FAILED' || state === 'KILLED';
}

/** YARN's REST API. A standby redirects to the active one. */
export class ResourceManager {
  readonly #settings: HadoopSettings;
  #lastAnswered: string | undefined;

  constructor(settings: HadoopSettings) {
    this.#settings = settings;
  }

  async applicationsTagged(tag: string, signal: AbortSignal): Promise<Application[]> {
    const path = `apps?${new URLSearchParams({ applicationTags: tag })}&`;
    return (await this.#ask<{ apps?: { app?: Application[] } | null }>(path, {}, signal)).apps?.app ?? [];
  }

  /** Returns when all have ended, and says whether any was still running. */
  async killTagged(tag: string, signal: AbortSignal): Promise<boolean> {
    const kill = { method: 'PUT', body: JSON.stringify({ state: 'KILLED' }) };
    for (let round = 0; ; round++) {
      const running = (await this.applicationsTagged(tag, signal)).filter((application) => !hasEnded(application));
      if (running.length === 0) return round > 0;
      await Promise.all(running.map(({ id }) => this.#ask(`apps/${id}/state?`, kill, signal)));
      await backOff(round, signal);
    }
  }

  async #ask<Reply>(path: string, request: RequestInit, signal: AbortSignal): Promise<Reply> {
    const { resourceManagers, user } = this.#settings;
    const headers = { accept: 'application/json', 'content-type': 'application/json' };
    for (let round = 1; ; round++) {
      const failures: string[] = [];
      for (const base of new Set([this.#lastAnswered ?? [], resourceManagers].flat())) {
        try {
          return await waitFor(signal, async (attempt) => {
            const url = `${base}/ws/v1/cluster/${path}${new URLSearchParams({ 'user.name': user })}`;
            const response = await fetch(url, { ...request, headers, signal: attempt });
            const body = await response.text();
            if (!response.ok) throw new Error(`HTTP status ${response.status}`);
            const reply: Reply = JSON.parse(body);
            this.#lastAnswered = base;
            return reply;
          });
        } catch (error) {
          throwIfCancelled(signal);
          failures.push(`${base}: ${reasonOf((error as Error).cause ?? error)}`);
        }
      }
      if (round >= (this.#lastAnswered ? ROUNDS_ONCE_SEEN : ROUNDS_AT_FIRST)) {
        throw new SpringbokError('UNAVAILABLE', `No YARN ResourceManager is available (${failures.join('; ')})`);
      }
      await backOff(round, signal);
    }
  }
}
