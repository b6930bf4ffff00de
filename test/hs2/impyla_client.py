"""Uses a server through impyla, and prints what it saw as JSON."""

import json
import sys

from impala.dbapi import connect

given = json.loads(sys.argv[1])
seen = {}


def cursor_on(port="open", **options):
    return connect("127.0.0.1", given["ports"][port], retries=1, **options).cursor()


def rows_of(cursor, sql, **options):
    cursor.execute(sql, **options)
    return cursor.fetchall()


def failure_of(action):
    try:
        action()
    except Exception as error:
        return str(error)


cursor = cursor_on()
standard = {"dialect": "standard", "timezone": given["timeZone"]}

cursor.execute(given["typed"], configuration=standard)
seen["types"] = [f"{kind}({p},{s})" if p else kind for _, kind, _, _, p, s, _ in cursor.description]
values, seen["nulls"] = cursor.fetchall()
seen["values"] = [repr(value) for value in values]
seen["dialectAfter"] = rows_of(cursor, 'SELECT "text"')
seen["beforeChrist"] = failure_of(lambda: rows_of(cursor, "SELECT DATE '0044-03-15 (BC)'", configuration=standard))

as_sent = connect("127.0.0.1", given["ports"]["open"]).cursor(convert_types=False, configuration=standard)
every = rows_of(as_sent, "FROM test_all_types()")
seen["everyType"] = [sum(value is None for value in row) / len(row) for row in every]

cursor.arraysize = 7001
rows = rows_of(cursor, given["large"])
seen["large"] = [len(rows), all(row == (i, f"é{i}" if i % 7 else None, i % 3 == 0) for i, row in enumerate(rows))]
seen["empty"] = [rows_of(cursor, "SELECT 1 AS a, 2 AS a LIMIT 0"), len(cursor.description)]
seen["parameters"] = rows_of(cursor, "SELECT %s, %s", parameters=["it's \\ \"so\"\n", 2])

seen["errors"] = [failure_of(lambda: rows_of(cursor, sql)) for sql in given["failing"]]
cursor.execute_async(given["endless"])
seen["wasRunning"] = cursor.is_executing()
cursor.cancel_operation(reset_state=False)
seen["cancelled"] = [cursor.status(), failure_of(cursor.fetchall)]

cursor.execute("CREATE DATABASE zoo")
cursor.execute("USE zoo")
cursor.execute("CREATE TABLE pets (name STRING, weight DECIMAL(5,2), tags ARRAY<STRING>) STORED AS PARQUET")
cursor.execute("INSERT INTO pets (name, weight) VALUES ('Rex', 12.5), ('Tom', NULL)")
seen["written"] = [cursor.rowcount, cursor.rowcounts[0]]
seen["readBack"] = rows_of(cursor_on(database="zoo"), "SELECT name FROM pets ORDER BY 1")
cursor.get_databases()
seen["databases"] = [row[0] for row in cursor.fetchall()]
cursor.get_tables("zoo")
seen["tables"] = cursor.fetchall()
seen["exists"] = [cursor.database_exists("zoo"), cursor.table_exists("pets"), cursor.table_exists("pet"), cursor.ping()]
seen["columns"] = cursor.get_table_schema("pets", "zoo")
cursor.get_functions()
seen["hasUpper"] = "upper" in [row[2] for row in cursor.fetchall()]

plain = {"auth_mechanism": "PLAIN", "user": "ana"}
tls = {"use_ssl": True, "ca_cert": given["cert"]}
seen["logins"] = [
    failure_of(lambda: rows_of(cursor_on("secure", password=given["password"], **plain, **tls), "SELECT 1")),
    failure_of(lambda: cursor_on("guarded", password="wrong", **plain)),
    failure_of(lambda: cursor_on("guarded")),
]
print(json.dumps(seen))
