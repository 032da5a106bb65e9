SET TimeZone = 'UTC';
CREATE SCHEMA shop;
-- A number from 0 to sides - 1 that looks random, and is the same in every demo.
CREATE MACRO meta_qa_dice(n, salt, sides) AS CAST(md5_number_lower(salt || n) % sides AS INTEGER);
CREATE TEMP MACRO ago(hours) AS date_trunc('minute', CAST(now() AS TIMESTAMP)) - to_minutes(CAST(hours * 60 AS BIGINT));

CREATE TABLE shop.customers (id INTEGER PRIMARY KEY, email TEXT, country TEXT, phone TEXT, signed_up_at TIMESTAMP);
INSERT INTO shop.customers
SELECT n, 'customer' || n || '@example.com', ['DE', 'FR', 'GB', 'NL', 'PT', 'US'][1 + meta_qa_dice(n, 'country', 6)],
       CASE WHEN n % 8 <> 0 THEN '+1 202 555 01' || lpad(CAST(n % 100 AS TEXT), 2, '0') END, ago(6001 - n * 12)
FROM range(1, 501) AS numbers(n);

CREATE TABLE shop.products (sku TEXT PRIMARY KEY, name TEXT, category TEXT, price DECIMAL(8, 2));
INSERT INTO shop.products
SELECT 'P-' || (1000 + n),
       ['Oak', 'Linen', 'Copper', 'Stoneware', 'Wool'][1 + n % 5] || ' '
           || ['bowl', 'tray', 'lamp', 'stool', 'planter', 'basket', 'notebook', 'pen holder'][1 + n // 5],
       ['kitchen', 'living', 'garden', 'office'][1 + n // 10], 8.90 + meta_qa_dice(n, 'price', 70)
FROM range(40) AS numbers(n);

CREATE TABLE shop.orders AS
SELECT CAST(n AS INTEGER) AS id, 1 + meta_qa_dice(n, 'customer', 500) AS customer_id,
       CASE WHEN n > 1985 THEN 'new' WHEN n > 1950 THEN 'paid' WHEN n % 41 = 0 THEN 'cancelled' ELSE 'shipped' END AS status,
       ago((2001 - n) * 2.1) AS ordered_at,
       CASE WHEN status = 'shipped' THEN ordered_at + to_hours(6 + meta_qa_dice(n, 'shipping', 60)) END AS shipped_at
FROM range(1, 2001) AS numbers(n);

CREATE TABLE shop.order_lines AS
SELECT o.id AS order_id, CAST(line AS INTEGER) AS line, p.sku, 1 + meta_qa_dice(o.id * 4 + line, 'units', 3) AS quantity,
       p.price AS unit_price
FROM shop.orders AS o, range(1, 5) AS lines(line), shop.products AS p
WHERE line <= 1 + meta_qa_dice(o.id, 'lines', 4) AND p.sku = 'P-' || (1000 + meta_qa_dice(o.id * 4 + line, 'sku', 40))
ORDER BY 1, 2;

CREATE VIEW shop.daily_sales AS
SELECT CAST(o.ordered_at AS DATE) AS day, count(DISTINCT o.id) AS orders, sum(l.quantity * l.unit_price) AS revenue
FROM orders AS o JOIN order_lines AS l ON l.order_id = o.id
WHERE o.status <> 'cancelled'
GROUP BY 1;

CREATE TABLE shop.visits AS
SELECT day + to_minutes(meta_qa_dice(n, CAST(day AS TEXT), 1440)) AS visited_at, 1 + meta_qa_dice(n, 'pages', 9) AS pages
FROM (SELECT CAST(current_date - CAST(back AS INTEGER) AS TIMESTAMP) AS day, back FROM range(71) AS days(back)), range(500) AS numbers(n)
WHERE n < CASE WHEN isodow(day) > 5 THEN 420 ELSE 300 END + meta_qa_dice(back, 'visits', 30) AND visited_at < ago(0);

-- The planted faults: customers that were deleted, a clock that ran behind, a sign-up that was sent twice, and a load
-- of yesterday's visits that stopped early. No rule describes the last, so it takes a monitor to catch it.
DELETE FROM shop.visits WHERE CAST(visited_at AS DATE) = current_date - 1 AND hour(visited_at) >= 7;
UPDATE shop.orders SET customer_id = 9000 + id WHERE id IN (412, 977, 1603);
UPDATE shop.orders SET shipped_at = ordered_at - INTERVAL 1 HOUR WHERE id BETWEEN 1200 AND 1204;
UPDATE shop.customers SET email = 'customer76@example.com' WHERE id = 77;

COMMENT ON TABLE shop.customers IS $$Everyone who has opened an account;@title=Customers;@owner=growth;@assert=[row_count(min=100)]$$;
COMMENT ON COLUMN shop.customers.id IS $$Customer key;@assert=[not_null, not_duplicates]$$;
COMMENT ON COLUMN shop.customers.email IS $$The address that they log in with;@assert=[formatted_as(email), not_duplicates]$$;
COMMENT ON COLUMN shop.customers.country IS $$ISO code of the billing country;@assert=[matches('[A-Z]{2}')]$$;
COMMENT ON COLUMN shop.customers.phone IS $$For the courier. Optional, but most people give one;@warn=[not_percentile_null(0.1)]$$;
COMMENT ON COLUMN shop.customers.signed_up_at IS $$When the account was opened;@assert=[not_null, timestamp_sanity]$$;

COMMENT ON TABLE shop.products IS $$What the shop sells today;@title=Products;@owner=buying;@assert=[aggregate('avg(price)', min=20, max=80)]$$;
COMMENT ON COLUMN shop.products.sku IS $$Stock-keeping unit;@title=SKU;@assert=[not_duplicates, matches('P-\d{4}')]$$;
COMMENT ON COLUMN shop.products.name IS $$As it shows in the shop;@assert=[not_blank, length(max=60)]$$;
COMMENT ON COLUMN shop.products.category IS $$The department;@assert=[one_of(kitchen, living, garden, office)]$$;
COMMENT ON COLUMN shop.products.price IS $$In euros, with VAT;@assert=[between(1, 500)]$$;

COMMENT ON TABLE shop.orders IS $$One row for each checkout;@title=Orders;@owner=operations;@time_column=ordered_at;@assert=[fresh(days=2), satisfies("status <> 'shipped' OR shipped_at IS NOT NULL")]$$;
COMMENT ON COLUMN shop.orders.id IS $$Order number;@assert=[not_null, not_duplicates]$$;
COMMENT ON COLUMN shop.orders.customer_id IS $$Who ordered;@assert=[not_null, related_to(customers)]$$;
COMMENT ON COLUMN shop.orders.status IS $$How far the order has come: `new`, `paid` and then `shipped`, unless it is `cancelled`;@assert=[one_of(new, paid, shipped, cancelled)]$$;
COMMENT ON COLUMN shop.orders.ordered_at IS $$When the checkout was submitted;@title='Ordered at';@assert=[not_null, timestamp_sanity]$$;
COMMENT ON COLUMN shop.orders.shipped_at IS $$When the parcel left the warehouse;@title='Shipped at';@assert=[larger_than(ordered_at)]$$;

COMMENT ON TABLE shop.order_lines IS $$The products in each order;@title=Order lines;@owner=operations;@assert=[not_duplicates(order_id, line)]$$;
COMMENT ON COLUMN shop.order_lines.order_id IS $$The order;@assert=[not_null, related_to(orders, id)]$$;
COMMENT ON COLUMN shop.order_lines.line IS $$Position in the order, from 1$$;
COMMENT ON COLUMN shop.order_lines.sku IS $$The product;@assert=[related_to(products)]$$;
COMMENT ON COLUMN shop.order_lines.quantity IS $$Units ordered;@assert=[larger_than(0)]$$;

COMMENT ON TABLE shop.visits IS $$One row for each visit to the web shop;@title=Visits;@owner=growth;@warn=[monitor(volume)]$$;
COMMENT ON COLUMN shop.visits.visited_at IS $$When the first page was opened$$;
COMMENT ON COLUMN shop.visits.pages IS $$How many pages were seen$$;

COMMENT ON VIEW shop.daily_sales IS $$Sales by day, without cancelled orders;@title=Daily sales;@owner=finance$$;
COMMENT ON COLUMN shop.daily_sales.day IS $$The day of ordering, in UTC;@assert=[not_duplicates]$$;
COMMENT ON COLUMN shop.daily_sales.revenue IS $$In euros, with VAT;@assert=[larger_than(0)]$$;
