import type { FormatDescriptor } from '../registry.ts';

export const excel: FormatDescriptor = {
  name: 'excel',
  functions: ['read_excel', 'read_xlsx'],
  extensions: ['xlsx', 'xlsm', 'xls', 'xlsb', 'ods'],
  // The newer workbooks are zip files, which sniff.ts tells from archives.
  magic: { description: 'an Office document', signatures: ['\xd0\xcf\x11\xe0'] },
  load: () => import('./index.ts'),
};
