# Fills and sorts a table: postgres.sh PROGRAMS DATA
set -e
"$1/postgres" -D "$2" -k "$2" -c listen_addresses= -c fsync=off -c work_mem=256MB 2>/dev/null &
until "$1/pg_isready" -q -h "$2"; do sleep 0.1; done
"$1/psql" -q -h "$2" postgres -c 'create table t as select n, md5(n::text) from generate_series(1, 700000) n' \
  -c 'select count(*) from (select * from t order by md5 offset 0) s' -c 'drop table t' >/dev/null
kill -INT $!
wait
