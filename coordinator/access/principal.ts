/** Who sent a request. The operator is whoever runs the process, or knows the cluster secret. */
export type Principal = { readonly kind: 'operator' } | { readonly kind: 'user'; readonly name: string };

export const OPERATOR: Principal = { kind: 'operator' };

/** The name under which a principal's work is recorded and reaches HDFS. The operator has none. */
export const userNameOf = (principal: Principal): string | undefined =>
  principal.kind === 'user' ? principal.name : undefined;

/** Whether a principal may see or stop the work of the user with this name. */
export function maySee(principal: Principal, owner: string | null | undefined): boolean {
  return principal.kind === 'operator' || owner === principal.name;
}
