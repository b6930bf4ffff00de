import { kernelInferred } from '../text/kernel-inferred.ts';

export const format = kernelInferred('read_csv');
