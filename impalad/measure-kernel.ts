import type { Kernel } from '../kernel/index.ts';

export interface KernelUsage {
  /** Bytes in memory. */
  readonly kernel: number;
  readonly spilled: number;
  readonly threads: number;
}

const USAGE = `SELECT sum(memory_usage_bytes)::DOUBLE AS kernel, sum(temporary_storage_bytes)::DOUBLE AS spilled,
  current_setting('threads')::INTEGER AS threads FROM duckdb_memory()`;

export async function measureKernel(kernel: Kernel): Promise<KernelUsage> {
  return (await kernel.rows<KernelUsage>(USAGE))[0] as KernelUsage;
}
