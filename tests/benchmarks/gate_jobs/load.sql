CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
  INSERT INTO customers SELECT i, printf('customer %d', i), printf('city %d', i % 50) FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
  INSERT INTO orders SELECT i, i * 7 % 2000 + 1, i % 997, replace(hex(i * 31), '3', 'three') FROM n;
CREATE INDEX by_customer ON orders(customer);
SELECT city, count(*), sum(amount) FROM orders JOIN customers ON customer = customers.id
  GROUP BY city ORDER BY 3 DESC;
SELECT upper(name), group_concat(note) FROM customers JOIN orders ON customer = customers.id
  GROUP BY name;
UPDATE orders SET note = lower(note) || quote(note) WHERE id % 3 = 0;
DELETE FROM orders WHERE amount < 100;
SELECT count(DISTINCT note) FROM orders;
