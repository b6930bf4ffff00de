import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { quoteString, tokenize, unquote } from '../../coordinator/sql/lexer.ts';
import { kernelTypeOf } from '../../coordinator/sql/parser/type-names.ts';
import { splitStatements } from '../../coordinator/sql/split-statements.ts';

describe('the lexer of the impala dialect', () => {
  it.each([
    [String.raw`"a\"b'"`, `a"b'`],
    [String.raw`'it\'s'`, "it's"],
    [String.raw`'\t\n\\\001\u00e9\0\q'`, '\t\n\\\x01é\0q'],
    [String.raw`'\%\_'`, String.raw`\%\_`],
  ])('reads %s', (text, value) => {
    expect(tokenize(text, 'impala').map((token) => [token.kind, unquote(token)])).toEqual([['string', value]]);
  });

  it('reads names that start with digits', () => {
    const tokens = tokenize('3rd t.1a 1e3 .5 1.5', 'impala');
    expect(tokens.map(({ kind }) => kind).join()).toBe('word,word,symbol,word,number,number,number');
  });

  it('splits a script by its own strings and comments', () => {
    const script = String.raw`select 'a\';'; /* /* */ select ";"; select $$;`;
    expect(splitStatements(script, 'impala').complete).toEqual([String.raw`select 'a\';'`, 'select ";"', 'select $$']);
  });

  it('reads any quoted text back as one string', () => {
    const texts = fc.string({ unit: fc.constantFrom(...'\\\'"\0\n01u%_;a') });
    const readsBack = fc.property(texts, (text) => {
      expect(tokenize(quoteString(text, 'impala'), 'impala').map(unquote)).toEqual([text]);
    });
    fc.assert(readsBack, { seed: 1, numRuns: 500 });
  });
});

describe('type names', () => {
  it.each([
    ['string', 'VARCHAR'],
    ['char(3)', 'VARCHAR'],
    ['decimal(7)', 'DECIMAL(7,0)'],
    ['array<map<string,array<int>>>', 'MAP(VARCHAR, INTEGER[])[]'],
    ["struct<a:binary comment 'x',`b c`:decimal(5, 2)>", 'STRUCT("a" BLOB, "b c" DECIMAL(5,2))'],
    ['struct(a int[3], b timestamp with time zone)[]', 'STRUCT("a" INTEGER[3], "b" TIMESTAMP WITH TIME ZONE)[]'],
  ])('%s is %s', (text, type) => {
    for (const dialect of ['standard', 'impala'] as const)
      expect(kernelTypeOf(tokenize(text, dialect), dialect)).toBe(type);
  });

  it('gives DECIMAL and REAL the meaning of the dialect', () => {
    const tokens = tokenize('map<decimal,real>');
    expect(kernelTypeOf(tokens, 'standard')).toBe('MAP(DECIMAL(18,3), FLOAT)');
    expect(kernelTypeOf(tokens, 'impala')).toBe('MAP(DECIMAL(9,0), DOUBLE)');
  });

  it.each(['', 'array<int', 'map<int>', 'int int', 'array<int,int>'])('refuses "%s"', (text) => {
    expect(() => kernelTypeOf(tokenize(text), 'impala')).toThrow('Syntax error in a type');
  });
});
