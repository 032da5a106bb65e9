SELECT
  COUNT(CASE WHEN ((qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) AND qa_t."at" <= CAST('2027-01-02 12:00:00' AS TIMESTAMP)) THEN 1 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN 1 END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."id" IS NOT NULL AND qa_t."s" IS NOT NULL) END), 0),
  MAX(CASE WHEN (qa_t."at" <= CAST('2027-01-02 12:00:00' AS TIMESTAMP) AND qa_t."at" >= CAST('0001-01-01 00:00:00' AS TIMESTAMP)) THEN qa_t."at" END),
  MAX(CASE WHEN (qa_t."day" <= CAST('2027-01-02' AS DATE) AND qa_t."day" >= CAST('0001-01-01' AS DATE)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."id" < qa_t."n")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."id" < qa_t."n"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."zoned" < CAST('2027-01-01 12:00:00+00:00' AS TIMESTAMPTZ) - INTERVAL '1 day' AND qa_t."day" <= CAST('2027-01-01' AS DATE))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."zoned" < CAST('2027-01-01 12:00:00+00:00' AS TIMESTAMPTZ) - INTERVAL '1 day' AND qa_t."day" <= CAST('2027-01-01' AS DATE)))) THEN 1 END END),
  AVG(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  (COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."s" END) FILTER (WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."ok" END) / COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN 1 END)),
  SUM(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" IS NULL END), 0),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" END) - COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."id" IS NOT NULL AND qa_t."n" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."id" < qa_t."n") END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" = qa_t."n" END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."id" <= qa_t."n") END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (0 < qa_t."id") END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN 0 = qa_t."id" END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."id" >= 1) OR NOT (qa_t."id" <= 10)) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."id" IN (2, 1)) END), 0),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS TIMESTAMP) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS TIMESTAMP)) THEN 1 END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS TIMESTAMP) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS TIMESTAMP)) THEN qa_t."id" IS NULL END), 0),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."n" >= 0.50) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."n" < 1000) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" = 1000 END), 0),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."f" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."f" <= CAST('0.1' AS DOUBLE PRECISION)) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."f" IN (CAST('0.1' AS DOUBLE PRECISION))) END), 0),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."s" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT ((qa_t."s" COLLATE "binary") IN ('b', 'a', 'it''s')) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (REGEXP_FULL_MATCH((qa_t."s" COLLATE "binary"), '\d+')) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (REGEXP_FULL_MATCH((qa_t."s" COLLATE "binary"), '[^@\s]+@[^@\s.]+(\.[^@\s.]+)+')) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."s" IS NULL OR REGEXP_FULL_MATCH((qa_t."s" COLLATE "binary"), '[\t-\r \x{85}\x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}]*')) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (LENGTH((qa_t."s" COLLATE "binary")) < 1 OR LENGTH((qa_t."s" COLLATE "binary")) > 3) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."s" IS NOT NULL AND qa_t."Odd Name" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT ((qa_t."s" COLLATE "binary") < (qa_t."Odd Name" COLLATE "binary")) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."s" COLLATE "binary") = (qa_t."Odd Name" COLLATE "binary") END), 0),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."Odd Name" <> qa_t."s")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."Odd Name" <> qa_t."s"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."ok" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."ok" IN (TRUE)) END), 0),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."day" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."day" < CAST('2020-01-01' AS DATE) OR qa_t."day" > CAST('2030-01-01' AS DATE)) END), 0),
  MAX(CASE WHEN (qa_t."day" <= CAST('2027-01-02' AS DATE) AND qa_t."day" >= CAST('0001-01-01' AS DATE)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."at" END),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."at" < CAST('1970-12-31 00:00:00' AS TIMESTAMP) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."at" < CAST('2019-12-31 00:00:00' AS TIMESTAMP) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."at" IS NOT NULL AND qa_t."zoned" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."at" < (qa_t."zoned" AT TIME ZONE 'UTC')) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."at" = (qa_t."zoned" AT TIME ZONE 'UTC') END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."at" > CAST('2030-01-01 08:00:00' AS TIMESTAMP) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."id" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."n" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."f" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."s" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."ok" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."day" IS NOT NULL) END), 0),
  COALESCE(COUNT_IF(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."at" IS NOT NULL) END), 0)
FROM "qa"."windowed" AS qa_t;
SELECT
  0,
  LIST_VALUE(
    CAST(COALESCE(SUM(qa_copies - 1), 0) AS BIGINT),
    (
      SELECT
        COUNT(*)
      FROM (
        SELECT
          1 AS qa_one
        FROM "qa"."windowed" AS qa_t
        WHERE
          (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
        LIMIT 1
      ) AS qa_r
    )
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
    AND qa_t."id" IS NOT NULL
    AND qa_t."s" IS NOT NULL
  GROUP BY
    qa_t."id",
    (
      qa_t."s" COLLATE "binary"
    )
  HAVING
    COUNT(*) > 1
) AS qa_s
UNION ALL
SELECT
  1,
  LIST_VALUE(
    CAST(COALESCE(SUM(qa_copies - 1), 0) AS BIGINT),
    (
      SELECT
        COUNT(*)
      FROM (
        SELECT
          1 AS qa_one
        FROM "qa"."windowed" AS qa_t
        WHERE
          (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
        LIMIT 1
      ) AS qa_r
    )
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  GROUP BY
    qa_t."id",
    (
      qa_t."s" COLLATE "binary"
    )
  HAVING
    COUNT(*) > 1
) AS qa_s
UNION ALL
SELECT
  2,
  LIST_VALUE(
    COUNT(*),
    (
      SELECT
        COUNT(*)
      FROM (
        SELECT
          1 AS qa_one
        FROM "qa"."windowed" AS qa_t
        WHERE
          (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
        LIMIT 1
      ) AS qa_r
    )
  )
FROM "qa"."windowed" AS qa_t
ANTI JOIN "qa"."p" AS qa_p
  ON qa_p."id" = qa_t."id"
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
UNION ALL
SELECT
  3,
  LIST_VALUE(
    COUNT(*),
    (
      SELECT
        COUNT(*)
      FROM (
        SELECT
          1 AS qa_one
        FROM "qa"."windowed" AS qa_t
        WHERE
          (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
        LIMIT 1
      ) AS qa_r
    )
  )
FROM "qa"."windowed" AS qa_t
ANTI JOIN "qa"."p" AS qa_p
  ON qa_p."k" = qa_t."id"
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
UNION ALL
SELECT
  4,
  LIST_VALUE(
    COUNT(*),
    (
      SELECT
        COUNT(*)
      FROM (
        SELECT
          1 AS qa_one
        FROM "qa"."windowed" AS qa_t
        WHERE
          (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
        LIMIT 1
      ) AS qa_r
    )
  )
FROM "qa"."windowed" AS qa_t
ANTI JOIN "qa"."p" AS qa_p
  ON qa_p."id" = qa_t."id" AND ((qa_p."k" > 0))
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL;
SELECT 1 FROM "qa"."windowed" AS qa_t LIMIT 1;
