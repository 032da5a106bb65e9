SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS BIGINT),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
    AND qa_t."id" IS NOT NULL
    AND qa_t."s" IS NOT NULL
  GROUP BY
    qa_t."id",
    qa_t."s"
  HAVING
    COUNT(*) > 1
) AS qa_s;
SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS BIGINT),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
  GROUP BY
    qa_t."id",
    qa_t."s"
  HAVING
    COUNT(*) > 1
) AS qa_s;
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT EXISTS(
    SELECT
      1
    FROM "qa"."p" AS qa_p
    WHERE
      qa_p."id" = qa_t."id"
  );
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT EXISTS(
    SELECT
      1
    FROM "qa"."p" AS qa_p
    WHERE
      qa_p."k" = qa_t."id"
  );
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT EXISTS(
    SELECT
      1
    FROM "qa"."p" AS qa_p
    WHERE
      qa_p."id" = qa_t."id" AND ((qa_p."k" > 0))
  );
SELECT
  COUNT(CASE WHEN ((qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) AND qa_t."at" <= CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) THEN 1 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN 1 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."id" IS NOT NULL AND qa_t."s" IS NOT NULL) THEN 1 END END),
  MAX(CASE WHEN (qa_t."at" <= CAST('2027-01-02 12:00:00' AS TIMESTAMP(6)) AND qa_t."at" >= CAST('0001-01-01 00:00:00' AS TIMESTAMP(6))) THEN qa_t."at" END),
  MAX(CASE WHEN (qa_t."day" <= CAST('2027-01-02' AS DATE) AND qa_t."day" >= CAST('0001-01-01' AS DATE)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."id" < qa_t."n")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."id" < qa_t."n"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."zoned" < CAST('2027-01-01 12:00:00+00:00' AS TIMESTAMP(6) WITH TIME ZONE) - INTERVAL '1 day' AND qa_t."day" <= CAST('2027-01-01' AS DATE))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."zoned" < CAST('2027-01-01 12:00:00+00:00' AS TIMESTAMP(6) WITH TIME ZONE) - INTERVAL '1 day' AND qa_t."day" <= CAST('2027-01-01' AS DATE)))) THEN 1 END END),
  AVG(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."n" END + DECIMAL '0.0000000000000000'),
  (COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."s" END) FILTER (WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."ok" END) / COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN 1 END)),
  SUM(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN 1 END) - COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."id" END) - COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."id" IS NOT NULL AND qa_t."n" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."id" < qa_t."n") THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."id" <= qa_t."n") THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (0 < qa_t."id") THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."id" >= 1) OR NOT (qa_t."id" <= 10)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."id" IN (2, 1)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS TIMESTAMP(6)) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS TIMESTAMP(6))) THEN 1 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS TIMESTAMP(6)) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS TIMESTAMP(6))) THEN 1 END) - COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS TIMESTAMP(6)) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS TIMESTAMP(6))) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."n" >= DECIMAL '0.50') THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."n" < 1000) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."f" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."f" <= CAST('0.1' AS DOUBLE)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."f" IN (CAST('0.1' AS DOUBLE))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."s" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."s" IN ('b', 'a', 'it''s')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (REGEXP_LIKE(qa_t."s", '\A(?:[0-9]+)\z')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (REGEXP_LIKE(qa_t."s", '\A(?:[^\u0009-\u000a\u000c-\u000d\u0020@]+@[^\u0009-\u000a\u000c-\u000d\u0020\.@]+(?:\.[^\u0009-\u000a\u000c-\u000d\u0020\.@]+)+)\z')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."s" IS NULL OR REGEXP_LIKE(qa_t."s", '\A(?:[\u0009-\u000d\u0020\u0085\u00a0  -  -   　]*)\z')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (LENGTH(qa_t."s") < 1 OR LENGTH(qa_t."s") > 3) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."s" IS NOT NULL AND qa_t."odd name" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."s" < qa_t."odd name") THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."odd name" <> qa_t."s")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."odd name" <> qa_t."s"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."ok" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."ok" IN (TRUE)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."day" < CAST('2020-01-01' AS DATE) OR qa_t."day" > CAST('2030-01-01' AS DATE)) THEN 1 END END),
  MAX(CASE WHEN (qa_t."day" <= CAST('2027-01-02' AS DATE) AND qa_t."day" >= CAST('0001-01-01' AS DATE)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN qa_t."at" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."at" < CAST('1970-12-31 00:00:00' AS TIMESTAMP(6)) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."at" < CAST('2019-12-31 00:00:00' AS TIMESTAMP(6)) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."at" IS NOT NULL AND qa_t."zoned" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."at" < CAST(AT_TIMEZONE(qa_t."zoned", 'UTC') AS TIMESTAMP(6))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN qa_t."at" > CAST('2030-01-01 08:00:00' AS TIMESTAMP(6)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) AND qa_t."id" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) AND qa_t."n" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) AND qa_t."f" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) AND qa_t."s" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) AND qa_t."ok" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) AND qa_t."day" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP(6))) AND qa_t."at" IS NOT NULL) THEN 1 END END)
FROM "qa"."windowed" AS qa_t;
SELECT
  COUNT(CASE WHEN qa_t."id" = qa_t."n" THEN 1 END),
  COUNT(CASE WHEN 0 = qa_t."id" THEN 1 END),
  COUNT(CASE WHEN qa_t."n" = 1000 THEN 1 END),
  COUNT(CASE WHEN qa_t."s" = qa_t."odd name" THEN 1 END),
  COUNT(CASE WHEN qa_t."at" = CAST(AT_TIMEZONE(qa_t."zoned", 'UTC') AS TIMESTAMP(6)) THEN 1 END),
  COUNT(*)
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP(6)) OR qa_t."at" IS NULL);
SELECT 1 FROM "qa"."windowed" AS qa_t LIMIT 1;
