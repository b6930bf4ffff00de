import type { Format, FormatOptions } from '../format.ts';
import { habitsOf } from '../spellings/column.ts';
import type { Evidence, Habits } from '../spellings/evidence.ts';
import { requireColumns } from '../text/declared-type.ts';
import { apacheColumns, apacheConversion, apacheScan, hasForwardedFor } from './apache.ts';
import { cutLog, inspectStart, LogLines, type LogStart } from './log-file.ts';
import { groupColumns, groupConversions, groupScan, observeGroups } from './named-groups.ts';
import { LOG_OPTION_NAMES, logOptions } from './options.ts';
import { type LogPiece, openLog } from './scan.ts';

interface LogProfile extends LogStart {
  /** For each named group of a user's pattern. */
  readonly evidence: Evidence[];
  readonly hasForwardedFor?: boolean;
}

interface LogLayout {
  readonly options: FormatOptions;
  readonly habits: Habits;
}

/** Lines that one of Apache's formats or a user's pattern takes apart. */
export const format: Format<LogProfile, LogLayout, LogPiece> = {
  optionNames: LOG_OPTION_NAMES,
  inspectsWholeFile: true,

  async inspect(file, given, context) {
    const options = logOptions(given);
    const { lineFormat, headerLines, ignoreErrors } = options;
    const { start, head } = await inspectStart(file, options, context);
    if (typeof lineFormat === 'string') {
      return { ...start, evidence: [], hasForwardedFor: hasForwardedFor(head.toString().split(/[\r\n]/)) };
    }
    const lines = new LogLines(file, { ...start, start: 0, end: file.size }, context);
    const evidence = await observeGroups(lines, lineFormat, { headerLines, skipsMismatches: ignoreErrors });
    return { ...start, evidence };
  },

  merge(files, given) {
    const isNginx = logOptions(given).lineFormat === 'combined' && files.some(({ profile }) => profile.hasForwardedFor);
    const options = isNginx ? { ...given, format: 'nginx' } : given;
    const { lineFormat } = logOptions(options);
    const evidence = files.map(({ profile }) => profile.evidence);
    const habits = habitsOf(evidence.flat(), { delimiter: ' ' });
    const isApache = typeof lineFormat === 'string';
    const columns = isApache ? apacheColumns(lineFormat) : groupColumns(lineFormat, evidence, habits);
    if (!isApache) requireColumns(lineFormat.typing.types, columns, files[0]?.file.location ?? '');
    return {
      columns,
      estimatedRows: files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0),
      layout: { options, habits },
    };
  },

  split({ file, profile }, { layout }, request) {
    const { lineFormat, pieceBytes } = logOptions(layout.options);
    const conversions =
      typeof lineFormat === 'string'
        ? request.columns.map((column, index) => apacheConversion(column, `f${index}`))
        : groupConversions(lineFormat, request.columns, { ...file, evidence: profile.evidence }, layout.habits);
    return cutLog(file, profile, pieceBytes).map((cut) => ({ ...cut, piece: { ...cut.piece, conversions } }));
  },

  open(read, context) {
    const { lineFormat, headerLines, ignoreErrors } = logOptions(read.layout.options);
    const scan =
      typeof lineFormat === 'string' ? apacheScan(lineFormat, read.columns) : groupScan(lineFormat, read.columns);
    return openLog(read, { ...scan, headerLines, skipsMismatches: ignoreErrors }, context);
  },
};
