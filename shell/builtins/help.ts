import { springbokVersion } from '../../base/index.ts';
import { print } from '../output/standard-output.ts';
import type { Builtin } from '../shell.ts';

const OVERVIEW = `SQL ends with ; (or with \\G, for one value a line). A file is a table:
  SELECT * FROM 'sales.csv' JOIN 'targets.xlsx' USING (rep_id);
  DESCRIBE 'sales.csv';   SHOW FILES;   SHOW TABLES;   SUMMARIZE FROM _;
The table _ is the last result.

export FILE [QUERY]   save it as .csv .json .jsonl .md .parquet .arrow .xlsx
summary, profile      what the last query cost: in short, or with its plan
source FILE           run a script
history [N | TEXT]    the last N entries, or those that hold TEXT
rerun N, @N           run an entry again; -1 is the last
edit                  open the last statement in $EDITOR
set, unset            list or change settings and variables
connect HOST[:PORT]   go over to a running coordinator
shell CMD, !CMD       run a program
version, quit

More: help keys, help files, help set, help export
`;

const KEYS = `Enter            run what ends with ; or else start a new line
Alt-Enter        start a new line
Tab, Shift-Tab   complete a keyword, function, table, column or path
Up, Down         move between lines, and past them through the history
Ctrl-P, Ctrl-N   the entry before, the entry after
Ctrl-R, Ctrl-S   search the history backwards, forwards
Ctrl-A, Ctrl-E   start and end of the line (also Home, End)
Alt-<, Alt->     start and end of the statement
Alt-B, Alt-F     a word back, forward (also Ctrl-Left, Ctrl-Right)
Ctrl-W, Alt-D    cut a word back, forward
Ctrl-U, Ctrl-K   cut to the line's start, end
Ctrl-Y, Ctrl-_   put back what was cut, undo
Ctrl-X Ctrl-E    open the statement in $EDITOR
Ctrl-L, Ctrl-Z   clear the screen, suspend
Ctrl-C           cancel the query, or drop what is typed
Ctrl-D           leave

A long result: Space shows a page, Enter a row, a all, and q stops.
`;

const FILES = `FROM 'sales.csv'                     also .json .parquet .xlsx .arrow .gz .zip
FROM 'orders'   FROM 'logs/*.jsonl'  a folder or a glob
FROM 'hdfs://namenode/orders'        also s3:// az:// webhdfs:// https://
FROM read_excel('rates.xlsx', sheet => '2026')
FROM read_csv('sales.txt', delim => ';')
FROM 'app.log'   FROM read_log('access.log')   FROM read_xml('a.xml', row => 'item')

ATTACH 'postgres://user@host/db' AS pg;     also mysql:// mongodb:// thrift:// a.db
SHOW TABLES IN pg;   FROM pg.public.orders;

CREATE TABLE kept AS FROM _;         a table that outlasts this shell
Put a name with spaces in backticks: SELECT \`Unit Price\` FROM 'sales.csv';
`;

const SET = `SET;                         list the settings and variables
SET dialect=impala;          change one of the engine's settings
UNSET dialect;               put it back
SET VAR:year=2026;           define a variable, as --var does
SELECT \${var:year};          its text is put in as it is, also inside quotes

The shell's own:
  format          table vertical delimited csv tsv json jsonl markdown
  output_file     where results go, in the format of its extension
  pager           on, off, or a program such as 'less -RS'
  live_progress, write_delimited, vertical, print_header      true or false
  delimiter       one character
`;

const EXPORT = `export result.xlsx                    saves the last result
export 'big.parquet' FROM 'logs';     runs a query into the file

The extension gives the format: .csv .tsv .json .jsonl .md .parquet .arrow
.xlsx. Add .gz to compress text. A file is replaced only by a whole result.
The file is written here, by the shell. To have the daemons write to HDFS or
S3, use COPY (query) TO 'url'.
`;

const TOPICS: ReadonlyMap<string, string> = new Map(
  Object.entries({ '': OVERVIEW, keys: KEYS, files: FILES, set: SET, unset: SET, export: EXPORT }),
);

export const help: Builtin = (topic, { signal }) => print([TOPICS.get(topic.toLowerCase()) ?? OVERVIEW], signal);

export const version: Builtin = (_, { signal }) => print([`Springbok ${springbokVersion()}\n`], signal);
