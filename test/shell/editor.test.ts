import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { useCommand } from './command.ts';
import { ctrl, KEY, openShell, pasted, type Terminal } from './terminal.ts';

const command = useCommand();
const { up, down, left, right, home, end, enter, altEnter, tab, backspace, escape: esc } = KEY;

describe.skipIf(process.platform !== 'linux')('the editor, in a terminal of 40 by 10', () => {
  let shell: Terminal;
  beforeAll(async () => {
    const env = { SPRINGBOK_HOME: `${command.folder}/home`, VISUAL: 'sed -i s/before/after/' };
    shell = await openShell(command, { columns: 40, rows: 10, env, line: 'exec "$BIN" -B --quiet' });
  });
  beforeEach(() => shell.clear());

  test('changes an earlier line, and runs the whole statement from there', async () => {
    await shell.type(
      `SELECT 6 *${enter}7, 'a;${enter}b'`,
      ['springbok> SELECT 6 *', "        -> 7, 'a;", "        -> b'"],
      [2, 13],
    );
    await shell.type(`;${up}${up}${end}${left}${left}${backspace}5`, /^springbok> SELECT 5 \*\n/, [0, 19]);
    await shell.type(enter, /-> b';\n35 +"a;\nb"\nspringbok>$/);
  });

  test('keeps its column past a short line, and joins and splits lines', async () => {
    await shell.type(`abcdef${enter}x${enter}ghijkl${left}${up}`, /ghijkl$/, [1, 12]);
    await shell.type(up, /ghijkl$/, [0, 16]);
    await shell.type(`${down}${home}${backspace}`, ['springbok> abcdefx', '        -> ghijkl'], [0, 17]);
    await shell.type(`${left}${altEnter}`, ['springbok> abcde', '        -> fx', '        -> ghijkl'], [1, 11]);
  });

  test('cuts, puts back and undoes', async () => {
    await shell.type(`one two.three four${ctrl('w')}\x1b${backspace}`, ['springbok> one two.']);
    await shell.type(`${ctrl('a')}${ctrl('y')} `, ['springbok> three four one two.'], [0, 22]);
    await shell.type(`\x1bf${ctrl('k')}`, ['springbok> three four one']);
    await shell.type(ctrl('_'), ['springbok> three four one two.']);
    await shell.type(`${ctrl('c')}${ctrl('y')}`, [
      'springbok> three four one two. ^C',
      'springbok> three four one two.',
    ]);
  });

  test('wraps a wide character whole, and steps over accents and emoji', async () => {
    const start = 'a'.repeat(28);
    await shell.type(`${start}日e\u0301😀`, [`springbok> ${start}`, '日e\u0301😀'], [1, 5]);
    await shell.type(`${left}${left}`, /😀$/, [1, 2]);
    await shell.type(`${right}${backspace}`, [`springbok> ${start}`, '日😀'], [1, 2]);
    await shell.type(`${home}${ctrl('d')}`, [`springbok> ${start.slice(1)}日`, '😀'], [0, 11]);
    await shell.type(`${end}${backspace}`, [`springbok> ${start.slice(1)}日`], [1, 0]);
  });

  test('takes a paste as text: its tabs complete nothing, and it waits for Enter', async () => {
    const rows = ['springbok> SELECT 1 AS sel    ;', "        -> SELECT '\\x1b[2J' <> '';"];
    await shell.type(pasted("SELECT 1 AS sel\t;\nSELECT '\x1b[2J' <> '';"), rows);
    await shell.type(enter, [...rows, '1', 'true', 'springbok>']);
  });

  test('runs what is pasted without marks, statement by statement', async () => {
    await shell.type('SELECT\t1\r\n+ 1;\r\nSELECT 3;\r\n', /-> \+ 1;\n2\nspringbok> SELECT 3;\n3\nspringbok>$/);
  });

  test('scrolls within a statement that is taller than the screen', async () => {
    const terms = Array.from({ length: 30 }, (_, n) => `+ ${n}`);
    await shell.type(pasted(`SELECT 0\n${terms.join('\n')};`), /^ +-> \+ 20\n[\s\S]*\+ 29;$/, [9, 16]);
    await shell.type('\x1b<', /^springbok> SELECT 0\n[\s\S]*\+ 8$/, [0, 11]);
    await shell.type(enter, /\+ 29;\n435\nspringbok>$/);
  });

  test('follows the terminal as it narrows and widens, and leaves earlier output alone', async () => {
    const above = ['springbok> FROM (VALUES (7));', '7'];
    await shell.type(`FROM (VALUES (7));${enter}`, [...above, 'springbok>']);
    const wide = [...above, 'springbok> SELECT 1234567890, 1234567', '        -> FROM somewhere_far_away'];
    await shell.type(`SELECT 1234567890, 1234567${enter}FROM somewhere_far_away`, wide);
    await shell.resize(30, 10);
    await shell.type('!', /away!$/);
    const narrow = ['springbok> SELECT 1234567890,', '1234567', '        -> FROM somewhere_far_', 'away!'];
    expect(shell.allRows.slice(-6)).toEqual([...above, ...narrow]);
    await shell.resize(40, 10);
    await shell.type(backspace, /far_away$/);
    expect(shell.allRows.slice(-4)).toEqual(wide);
  });

  test('colours keywords, strings, numbers and comments, and marks a pair of brackets', async () => {
    await shell.type("select name, 'x', 12 /*c*/ (a)", /\(a\n\)$/);
    const at = (offset: number) => (offset < 29 ? shell.cellAt(0, 11 + offset) : shell.cellAt(1, offset - 29));
    expect([0, 7, 14, 18].map((offset) => at(offset).getFgColor())).toEqual([2, -1, 3, 5]);
    expect([at(23).isDim(), at(27).isUnderline(), at(28).isUnderline(), at(29).isUnderline()].map(Boolean)).toEqual([
      true,
      true,
      false,
      true,
    ]);
  });

  test('recalls whole statements, keeps the draft, and searches', async () => {
    await shell.run(`SELECT 'apple',${enter}1;`, /apple +1/);
    await shell.run("SELECT 'pineapple';", /\npineapple/);
    await shell.clear();
    await shell.type(`draft${up}${up}`, ["springbok> SELECT 'apple',", '        -> 1;']);
    await shell.type(`${down}${down}`, ['springbok> draft']);
    await shell.type(`${ctrl('r')}APPLE`, /^springbok> SELECT 'pineapple';\nhistory: APPLE_ +\(1 of 2\)/);
    await shell.type(ctrl('r'), /^springbok> SELECT 'apple',\n.*\n.*\(2 of 2\)/);
    await shell.type(`z${enter}`, ['springbok> draft']);
    await shell.type(`${ctrl('r')}pine${enter}`, ["springbok> SELECT 'pineapple';", 'pineapple', 'springbok>']);
  });

  test('lists candidates, goes through them, and lets Escape put back what was typed', async () => {
    command.write('towns.csv', 'town,Total Area\nOslo,454\n');
    await shell.type(`FROM tow${tab}`, ["springbok> FROM 'towns.csv'"]);
    await shell.type(` t SELECT t.${tab}`, /t\.\ntown +Total Area$/);
    await shell.type(tab, /t\.t\nown\n/);
    await shell.type(esc, ["springbok> FROM 'towns.csv' t SELECT t."]);
    await shell.type(tab, /Total Area$/);
    await shell.type(`${KEY.shiftTab}${enter};${enter}`, /Total Area";\n454\nspringbok>$/);
  });

  test('hands the statement to the editor of the user', async () => {
    await shell.type(`SELECT 'before';${ctrl('x')}${ctrl('e')}`, /\nspringbok> SELECT 'after';$/);
  });

  test('says how to end a statement to someone who presses Enter again and again', async () => {
    await shell.type(`SELECT 1${enter}${enter}`, /End the statement with ;/);
  });

  test('ends on Ctrl-D, and turns the marking of pastes off', async () => {
    expect(shell.emulator.modes.bracketedPasteMode).toBe(true);
    shell.running.child.stdin.write(ctrl('d'));
    expect((await shell.running.ended).status).toBe(0);
    await expect.poll(() => shell.emulator.modes.bracketedPasteMode).toBe(false);
  });
});
