-- One backend reads and adds up all of sales.sql's table.
set max_parallel_workers_per_gather = 0;
select region, count(*), sum(quantity), sum(price * (1 - discount)), avg(price), avg(discount)
from sales where day < date '2023-12-01' group by region order by region;
