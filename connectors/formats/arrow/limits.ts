export const MAX_METADATA_BYTES = 64 << 20;
export const MAX_MESSAGES = 1_000_000;
export const MAX_FIELDS = 100_000;
export const MAX_DEPTH = 64;
/** Of the columns that a query reads from one batch, unpacked. */
export const MAX_BATCH_BYTES = 2 ** 31 - 1;
export const MAX_BATCH_VALUES = 1 << 28;
