-- A table that fits in PostgreSQL's shared buffers, for analytic.sql.
drop table if exists sales;
create table sales as
select n % 7 as region, date '2020-01-01' + n % 1500 as day, (n % 50 + 1)::numeric as quantity,
       (n::bigint * 7919 % 100000 / 100.0)::numeric(8, 2) as price, (n % 11 / 100.0)::numeric(3, 2) as discount
from generate_series(1, 200000) as n;
vacuum (freeze, analyze) sales;
