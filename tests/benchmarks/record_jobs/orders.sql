-- Inserts, indexes, joins, sorting and text functions, on a database in memory.
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE purchase(id INTEGER PRIMARY KEY, customer INTEGER, price REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO customer SELECT i, printf('customer %08x', i * 2654435761 % 4294967296), 'city ' || i % 97 FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
INSERT INTO purchase SELECT i, i * 7919 % 20000 + 1, i % 1000 / 7.0, hex(i * 48271) FROM n;
CREATE INDEX by_customer ON purchase(customer);
CREATE INDEX by_name ON customer(name);
SELECT city, count(*), sum(price) FROM customer JOIN purchase ON customer.id = purchase.customer
GROUP BY city ORDER BY 3 DESC LIMIT 3;
SELECT count(DISTINCT upper(substr(note, 3, 9))) FROM purchase;
UPDATE purchase SET note = replace(note, '33', 'three') WHERE id % 3 = 0;
SELECT length(group_concat(name)) FROM (SELECT name FROM customer ORDER BY city, name);
DELETE FROM purchase WHERE note LIKE '%three3%';
