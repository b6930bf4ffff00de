import { isUtf8 } from 'node:buffer';
import { FORMATS, type Magic, type Signature } from './registry.ts';

/** How much of a file's start tells its kind. */
export const SIGNATURE_BYTES = 4096;

export interface BinaryKind {
  /** Completes "it is". */
  readonly description: string;
  /** The format that reads it, or `zip`. */
  readonly format?: string | undefined;
  readonly advice?: string | undefined;
}

const UNPACK = 'Unpack it, or use gzip, zstd, bzip2 or zip';
const CONVERT = 'Export its data as Parquet or CSV';

type Known = BinaryKind & Magic;

const refuse = (description: string, advice: string | undefined, ...signatures: Signature[]): Known => ({
  description,
  advice,
  signatures,
});

/** What no format reads. No table of text starts so. */
const SURE_KINDS: readonly Known[] = [
  { format: 'zip', description: 'a zip archive or a workbook', signatures: ['PK\x03\x04', 'PK\x05\x06'] },
  refuse('a Feather file of version 1', 'Write it again as version 2, which is the default', 'FEA1\0'),
  refuse('a SQLite database', "Read its tables with ATTACH 'file' AS name", 'SQLite format 3\0'),
  refuse('a PDF document', undefined, '%PDF-'),
  refuse('a PNG image', undefined, '\x89PNG'),
  refuse('a JPEG image', undefined, '\xff\xd8\xff'),
  refuse('a GIF image', undefined, 'GIF87a', 'GIF89a'),
  refuse('a TIFF image', undefined, 'II*\0', 'MM\0*'),
  refuse('compressed with xz', UNPACK, '\xfd7zXZ\0'),
  refuse('compressed with LZ4', UNPACK, '\x04\x22\x4d\x18'),
  refuse('compressed with lzop', UNPACK, '\x89LZO'),
  refuse('compressed with Snappy', UNPACK, '\xff\x06\0\0sNaPpY'),
  refuse("compressed with Unix's compress", UNPACK, '\x1f\x9d'),
  refuse('compressed with gzip', undefined, '\x1f\x8b'),
  refuse('compressed with zstd', undefined, '\x28\xb5\x2f\xfd'),
  refuse('compressed with bzip2', undefined, /^425a683.(314159265359|177245385090)/),
  refuse('a 7z archive', UNPACK, '7z\xbc\xaf\x27\x1c'),
  refuse('a RAR archive', UNPACK, 'Rar!\x1a\x07'),
  refuse('a tar archive', UNPACK, /^.{514}7573746172(00|202000)/),
  refuse('an HDF5 file', CONVERT, '\x89HDF'),
  refuse('a MATLAB file', CONVERT, 'MATLAB 5.0 MAT', 'MATLAB 7.3 MAT'),
  refuse('a NumPy array', CONVERT, '\x93NUMPY'),
  refuse('a Stata file', CONVERT, '<stata_dta>', /^(6[89e-f]|7[0-3])0[12]0100/),
  refuse('a SAS file', CONVERT, /^0{24}c2ea816/, 'HEADER RECORD*******LIB'),
  refuse('an R data file', CONVERT, 'RDX2\nX\n', 'RDX3\nX\n', 'X\n\0\0\0'),
  refuse('a DuckDB database', CONVERT, /^.{16}4455434b..000000/),
  refuse('an Access database', CONVERT, '\0\x01\0\0Standard '),
  refuse('a program', undefined, '\x7fELF', '\xcf\xfa\xed\xfe', '\xca\xfe\xba\xbe', 'MZ\x90\0'),
];

/** What no format reads, and text may start as too. */
const AMBIGUOUS_KINDS = [
  refuse('an encrypted Parquet file', undefined, 'PARE'),
  refuse('an RCFile', 'Convert the table to Parquet', 'RCF'),
  refuse('an SPSS file', CONVERT, '$FL2', '$FL3'),
  refuse('a NetCDF file', CONVERT, /^4344460[125]00/),
  refuse('a Python pickle', CONVERT, /^800[2-5]/),
  refuse('a dBase table', CONVERT, /^(03|30|83|8b|f5)..0[1-9a-c][01].{17}0000/),
  refuse('a WebP image', undefined, /^52494646.{8}57454250/),
  refuse('a BMP image', undefined, /^424d.{8}00000000/),
  refuse('an image, sound or video', undefined, 'RIFF', 'OggS', 'fLaC', /^4944330[2-4]00/, /^000000..66747970/),
];

export const UNKNOWN_BINARY: BinaryKind = { description: 'a binary file of an unknown kind' };

/** Control characters, but for those of layout, terminals and separators. Hive's separators are 1 to 8. */
const isStray = (byte: number): boolean => byte === 0 || (byte >= 0x0e && byte < 0x1a);

/** A stray NUL or a legacy encoding alone does not make text binary, and UTF-16 has no three NULs in a row. */
function isUnknownBinary(head: Buffer): boolean {
  const share = head.filter(isStray).length / head.length;
  if (share > 0.5 && head.includes('\0\0\0')) return true;
  // The head may end within a character.
  const isText = [0, 1, 2, 3].some((cut) => isUtf8(head.subarray(0, head.length - cut)));
  const isWide = [0, 1].some(
    (odd) => head.filter((byte, at) => at % 2 === odd && byte === 0).length > 0.4 * head.length,
  );
  const variety = new Set(head.filter((byte) => isStray(byte) || byte < 9)).size;
  return share > 0.01 && !isWide && variety >= (isText ? 10 : 3);
}

/** What a file is by its first bytes, unless it may be text. */
export function binaryKindOf(bytes: Buffer): BinaryKind | undefined {
  const head = bytes.subarray(0, SIGNATURE_BYTES);
  const [text, hex] = [head.toString('latin1', 0, 32), head.toString('hex', 0, 300)];
  if (/^(fffe|feff|efbbbf)/.test(hex)) return undefined;
  const hasControls = head.subarray(0, 512).some((byte) => byte === 0 || (byte > 3 && byte < 9) || byte === 0x15);
  const read = FORMATS.flatMap(({ name, magic }): Known[] => (magic ? [{ ...magic, format: name }] : []));
  const sure = [...read.filter(({ isAmbiguous }) => !isAmbiguous), ...SURE_KINDS];
  const kind = (hasControls ? [...sure, ...read, ...AMBIGUOUS_KINDS] : sure).find(({ signatures }) =>
    signatures.some((signature) => (typeof signature === 'string' ? text.startsWith(signature) : signature.test(hex))),
  );
  return kind ?? (isUnknownBinary(head) ? UNKNOWN_BINARY : undefined);
}

/** The first `SIGNATURE_BYTES` of some chunks. */
export async function headOf(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  let head = Buffer.alloc(0);
  for await (const chunk of chunks) {
    head = Buffer.concat([head, chunk.subarray(0, SIGNATURE_BYTES - head.length)]);
    if (head.length === SIGNATURE_BYTES) break;
  }
  return head;
}

/** Why a file of this kind is not read as text. */
export function notText({ description, format, advice }: BinaryKind): string {
  const remedy = format ? 'Name it in quotes with no read function, under its own extension or none' : advice;
  return [`it is ${description}, not a table of text`, remedy].filter(Boolean).join('. ');
}
