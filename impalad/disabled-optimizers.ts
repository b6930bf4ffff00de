/** The coordinator's own daemon, one that has joined a cluster, or a MapReduce task's. */
export type Role = 'coordinator' | 'member' | 'map';

/** The kernel's rewrites that must not be applied to a fragment. */
export function disabledOptimizers(role: Role): string[] {
  return [
    // This rewrite fails an assertion under a limit, if only some of a file's row groups are read.
    'late_materialization',
    // This rewrite would test a subquery's `random() < 0.5` for each row of a join above it.
    'filter_pullup',
    // This rewrite picks a row whose sort key is NULL, if one thread has seen no other. The planner has a safe form.
    'top_n_window_elimination',
    // The planner has already split each aggregate, by sizes that the kernel only guesses.
    ...(role === 'coordinator' ? [] : ['partial_aggregate_pushdown']),
    // An exchange's rows have no statistics, so the kernel would spoil the planner's order.
    ...(role === 'member' ? ['join_order'] : []),
  ];
}
