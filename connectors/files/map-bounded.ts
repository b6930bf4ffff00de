/** Maps with at most `limit` jobs running. After a failure it starts no more, and throws once the others have ended. */
export async function mapBounded<T, R>(
  items: readonly T[],
  limit: number,
  job: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results = new Array<R>(items.length);
  let failure: { readonly index: number; readonly error: unknown } | undefined;
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < items.length && !failure) {
      const index = next++;
      try {
        results[index] = await job(items[index] as T, index);
      } catch (error) {
        // The earliest item's failure is reported, so that the message is the same in every run.
        if (!failure || index < (failure as { index: number }).index) failure = { index, error };
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  if (failure) throw failure.error;
  return results;
}
